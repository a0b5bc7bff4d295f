#pragma once

#include <boost/asio/io_context.hpp>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>

namespace tesseron::detail {

/// A host's io_context, safe to post to for ever: emitters and contexts keep the Loop alive, but
/// the io_context ends with close().
class Loop {
public:
    using Task = std::function<void()>;

    explicit Loop(std::function<void(const std::string &)> log);

    /// For the host's thread, or before it starts.
    boost::asio::io_context &io() { return *io_; }

    /// Makes this the host's thread until io().stop(). Then lets cancelled handlers finish.
    void run();
    /// Destroys the io_context, and with it every handler that still waits.
    void close();

    /// From any thread. Dropped after close().
    void post(Task task);
    bool on_host_thread() const { return std::this_thread::get_id() == host_thread_; }

    /// Runs work for which the host's thread may be waiting.
    void run_awaited(const Task &work);
    /// Whether waiting here for the host's thread would never end.
    bool awaits_this_thread() const;

    /// Writes to the application's log, on the host's thread.
    void log(const std::string &line);
    /// Runs the application's code, and logs what it throws.
    void guard(const std::string &what, const Task &task);

private:
    const std::function<void(const std::string &)> log_;
    std::atomic<std::thread::id> host_thread_;
    mutable std::mutex mutex_;
    std::multiset<std::thread::id> awaited_threads_;
    std::unique_ptr<boost::asio::io_context> io_;
};

} // namespace tesseron::detail
