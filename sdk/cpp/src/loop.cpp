#include "loop.hpp"

#include "deferred.hpp"
#include "limits.hpp"

#include <tesseron/error.hpp>

#include <boost/asio/post.hpp>

#include <cstdio>

namespace tesseron::detail {

Loop::Loop(std::function<void(const std::string &)> log)
    : log_(std::move(log)), io_(std::make_unique<boost::asio::io_context>())
{
}

void Loop::run()
{
    // Handlers can reach the executor, so anything may be posted to it.
    const std::string foreign = "work on the host's executor";
    host_thread_ = std::this_thread::get_id();
    while (!io_->stopped())
        guard(foreign, [this] { io_->run(); });

    io_->restart();
    const auto deadline = std::chrono::steady_clock::now() + limits::closing;
    bool idle = false;
    while (!idle && std::chrono::steady_clock::now() < deadline)
        guard(foreign, [&] { idle = io_->poll_one() == 0; });
}

void Loop::close()
{
    std::unique_lock lock(mutex_);
    std::unique_ptr<boost::asio::io_context> io = std::move(io_);
    // The handlers' destructors may post.
    lock.unlock();
    io.reset();
    // The system may give the id to another thread.
    host_thread_ = std::thread::id();
}

void Loop::post(Task task)
{
    const std::lock_guard lock(mutex_);
    if (io_)
        boost::asio::post(*io_, std::move(task));
}

void Loop::run_awaited(const Task &work)
{
    const std::thread::id thread = std::this_thread::get_id();
    const Deferred unmark([&] {
        const std::lock_guard lock(mutex_);
        awaited_threads_.erase(awaited_threads_.find(thread));
    });
    {
        const std::lock_guard lock(mutex_);
        awaited_threads_.insert(thread);
    }
    work();
}

bool Loop::awaits_this_thread() const
{
    const std::lock_guard lock(mutex_);
    return on_host_thread() || awaited_threads_.contains(std::this_thread::get_id());
}

void Loop::log(const std::string &line)
{
    if (!on_host_thread())
        return post([this, line] { log(line); });
    try {
        if (log_)
            return log_(line);
    } catch (...) {
        std::fputs("tesseron: HostOptions::log threw\n", stderr);
    }
    std::fprintf(stderr, "tesseron: %s\n", line.c_str());
}

void Loop::guard(const std::string &what, const Task &task)
{
    try {
        task();
    } catch (...) {
        log(what +
            " threw: " + ActionError::internal(std::current_exception()).cause().value_or(""));
    }
}

} // namespace tesseron::detail
