#pragma once

#include <tesseron/manifest.hpp>

#include <cstdint>
#include <functional>
#include <string>

namespace tesseron {

using ApplicationDispatcher = std::function<void(std::function<void()>)>;

struct HostOptions {
    /// An IP address in 127.0.0.0/8, or ::1.
    std::string bind_address = "127.0.0.1";
    /// Zero takes any free port.
    std::uint16_t port = 0;
    ManifestPublication manifest{};
    /// Queues work for the application's thread. Unset, the work runs on the host's thread.
    ApplicationDispatcher application_dispatcher{};
    /// Gets what the agent must not see, such as why a handler threw. Unset, standard error does.
    std::function<void(const std::string &)> log{};
};

} // namespace tesseron
