#pragma once

#include "application.hpp"
#include "session.hpp"
#include "websocket.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

namespace tesseron::detail {

/// The state behind a Host: its socket, manifest and thread. The thread shares ownership, so a
/// Host may be destroyed by one of its own callbacks.
class Server : public std::enable_shared_from_this<Server> {
public:
    ~Server();

    Application application;
    std::string local_address;
    std::string url;
    std::optional<std::filesystem::path> manifest_path;

    Result<void, HostError> start(const HostOptions &options);
    Result<void, HostError> shutdown();
    void announce_changes();

private:
    Result<void, HostError> listen(const HostOptions &options);
    void run();

    std::shared_ptr<Loop> loop_;
    std::shared_ptr<Listener> listener_;
    std::weak_ptr<Session> session_;
    std::atomic<bool> announcement_posted_ = false;
    std::mutex stop_mutex_;
    bool stopping_ = false;
    std::mutex thread_mutex_;
    std::thread thread_;
};

} // namespace tesseron::detail
