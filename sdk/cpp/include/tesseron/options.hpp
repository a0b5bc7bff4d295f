#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>

namespace tesseron {

/// Where the host tells gateways that it exists.
class ManifestPublication {
public:
    /// `$HOME/.tesseron/instances`, where gateways look.
    static ManifestPublication default_directory() { return {}; }
    static ManifestPublication directory(std::filesystem::path path)
    {
        ManifestPublication publication;
        publication.directory_ = std::move(path);
        return publication;
    }
    static ManifestPublication disabled()
    {
        ManifestPublication publication;
        publication.enabled_ = false;
        return publication;
    }

    bool enabled() const noexcept { return enabled_; }
    const std::optional<std::filesystem::path> &custom_directory() const noexcept
    {
        return directory_;
    }

private:
    bool enabled_ = true;
    std::optional<std::filesystem::path> directory_;
};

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
