#pragma once

#include <filesystem>
#include <optional>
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

} // namespace tesseron
