#include <tesseron/host.hpp>

#include "server.hpp"

namespace tesseron {

Host::Host(std::shared_ptr<detail::Server> server) : server_(std::move(server)) {}

HostBuilder Host::builder() { return {}; }

Host &Host::operator=(Host &&other) noexcept
{
    if (this != &other) {
        shutdown();
        server_ = std::move(other.server_);
    }
    return *this;
}

Host::~Host() { shutdown(); }

const std::string &Host::url() const noexcept { return server_->url; }

const std::string &Host::local_address() const noexcept { return server_->local_address; }

const std::optional<std::filesystem::path> &Host::instance_manifest_path() const noexcept
{
    return server_->manifest_path;
}

std::optional<WelcomeResult> Host::welcome() const { return server_->application.welcome(); }

void Host::register_action(Action action)
{
    server_->application.actions.put(std::move(action));
    server_->announce_changes();
}

void Host::register_resource(Resource resource)
{
    server_->application.resources.put(std::move(resource));
    server_->announce_changes();
}

bool Host::remove_action(std::string_view name)
{
    const bool removed = server_->application.actions.remove(name);
    server_->announce_changes();
    return removed;
}

bool Host::remove_resource(std::string_view name)
{
    const bool removed = server_->application.resources.remove(name);
    server_->announce_changes();
    return removed;
}

Result<void, HostError> Host::shutdown()
{
    return server_ ? server_->shutdown() : Result<void, HostError>::success();
}

} // namespace tesseron
