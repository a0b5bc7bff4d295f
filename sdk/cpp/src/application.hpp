#pragma once

#include "catalog.hpp"

#include <tesseron/host.hpp>

#include <mutex>
#include <optional>
#include <vector>

namespace tesseron::detail {

/// What a host keeps from one connection to the next.
struct Application {
    struct Credentials {
        std::string session_id;
        std::string resume_token;
    };

    ApplicationDescriptor descriptor;
    ApplicationDispatcher dispatcher;
    std::vector<HostEventListener> listeners;
    Catalog<Action> actions;
    Catalog<Resource> resources;

    /// For the host's thread.
    std::optional<Credentials> credentials;
    bool shutting_down = false;

    std::optional<WelcomeResult> welcome() const
    {
        const std::lock_guard lock(mutex_);
        return welcome_;
    }

    void set_welcome(std::optional<WelcomeResult> welcome)
    {
        const std::lock_guard lock(mutex_);
        welcome_ = std::move(welcome);
    }

private:
    mutable std::mutex mutex_;
    std::optional<WelcomeResult> welcome_;
};

} // namespace tesseron::detail
