#include "server.hpp"

#include "manifest.hpp"

namespace tesseron::detail {

Server::~Server()
{
    // Still joinable only when shutdown could not wait, and then the thread has done its work.
    if (thread_.joinable())
        thread_.detach();
}

Result<void, HostError> Server::start(const HostOptions &options)
{
    if (!Listener::is_loopback(options.bind_address))
        return HostError(HostError::Kind::NonLoopbackBindAddress,
                         "\"" + options.bind_address +
                             "\" is not a loopback IP address: use 127.0.0.1 or ::1");
    try {
        return listen(options);
    } catch (const std::exception &error) {
        if (manifest_path)
            manifest::withdraw(*manifest_path);
        return HostError(HostError::Kind::Listen, "Cannot listen on " + options.bind_address +
                                                      " port " + std::to_string(options.port) +
                                                      ": " + error.what());
    }
}

Result<void, HostError> Server::listen(const HostOptions &options)
{
    std::optional<std::filesystem::path> directory;
    if (options.manifest.enabled()) {
        auto found = manifest::directory_for(options.manifest);
        if (!found)
            return found.error();
        directory = std::move(found).value();
    }

    loop_ = std::make_shared<Loop>(options.log);
    listener_ = Listener::open(loop_, options.bind_address, options.port);
    local_address = listener_->local_address();
    url = "ws://" + local_address + "/";

    if (directory) {
        auto published = manifest::publish(*directory, application.descriptor.name, url);
        if (!published)
            return published.error();
        manifest_path = std::move(published).value();
    }
    thread_ = std::thread([self = shared_from_this()] { self->run(); });
    return Result<void, HostError>::success();
}

void Server::run()
{
    listener_->start([this](std::shared_ptr<Outbox> outbox) {
        auto session = std::make_shared<Session>(application,
                                                 std::make_shared<Link>(loop_, std::move(outbox)));
        session_ = session;
        session->start();
        return session;
    });
    loop_->run();
    listener_.reset();
    loop_->close();
}

Result<void, HostError> Server::shutdown()
{
    Result<void, HostError> outcome;
    if (const std::lock_guard lock(stop_mutex_); !std::exchange(stopping_, true)) {
        if (manifest_path)
            outcome = manifest::withdraw(*manifest_path);
        loop_->post([this] {
            application.shutting_down = true;
            listener_->close([this] { loop_->io().stop(); });
        });
    }
    if (!loop_->awaits_this_thread())
        if (const std::lock_guard lock(thread_mutex_); thread_.joinable())
            thread_.join();
    return outcome;
}

void Server::announce_changes()
{
    const auto announce = [this] {
        if (const std::shared_ptr<Session> session = session_.lock())
            session->announce_changes();
    };
    // At once where possible, so that the list arrives before the answer of the handler that
    // changed it.
    if (loop_->on_host_thread())
        announce();
    else if (!announcement_posted_.exchange(true))
        loop_->post([this, announce] {
            announcement_posted_ = false;
            announce();
        });
}

} // namespace tesseron::detail
