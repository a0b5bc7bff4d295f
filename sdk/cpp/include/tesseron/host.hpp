#pragma once

#include <tesseron/action.hpp>
#include <tesseron/options.hpp>
#include <tesseron/protocol.hpp>
#include <tesseron/resource.hpp>

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tesseron {

namespace detail {
class Server;
}

class HostBuilder;

using HostEventListener = std::function<void(const HostEvent &)>;

/// A listening application. All its callbacks run on one thread, which it owns. Any thread may
/// call its members, that one included.
class Host {
public:
    static HostBuilder builder();

    Host(Host &&other) noexcept = default;
    Host &operator=(Host &&other) noexcept;
    ~Host();

    const std::string &url() const noexcept;
    /// Such as `127.0.0.1:40123`.
    const std::string &local_address() const noexcept;
    const std::optional<std::filesystem::path> &instance_manifest_path() const noexcept;
    /// The connected gateway's Welcome, with the claim applied.
    std::optional<WelcomeResult> welcome() const;

    /// Adds an action, or replaces it in its place. Running calls keep their handler.
    void register_action(Action action);
    /// Adds a resource, or replaces it in its place, which ends its subscriptions.
    void register_resource(Resource resource);
    /// These return whether there was one.
    bool remove_action(std::string_view name);
    bool remove_resource(std::string_view name);

    /// Removes the manifest, cancels the calls, ends the subscriptions and waits for the host's
    /// thread, unless that thread is waiting for the caller. Calling it again is harmless.
    Result<void, HostError> shutdown();

private:
    friend class HostBuilder;
    explicit Host(std::shared_ptr<detail::Server> server);

    std::shared_ptr<detail::Server> server_;
};

/// An ActionDefinition whose handler() adds it to the HostBuilder that it came from.
class ActionBuilder {
public:
    ActionBuilder &description(std::string text);
    ActionBuilder &input(Schema schema);
    ActionBuilder &input_schema(Json schema, InputValidator validator);
    ActionBuilder &output_schema(Json schema);
    ActionBuilder &timeout(std::chrono::milliseconds limit);
    HostBuilder &handler(ActionHandler handler);

private:
    friend class HostBuilder;
    ActionBuilder(HostBuilder &host, std::string name);

    HostBuilder *host_;
    ActionDefinition definition_;
};

/// A ResourceDefinition whose reader() adds it to the HostBuilder that it came from.
class ResourceBuilder {
public:
    ResourceBuilder &description(std::string text);
    ResourceBuilder &subscribe(ResourceSubscriber subscriber);
    HostBuilder &reader(ResourceReader reader);

private:
    friend class HostBuilder;
    ResourceBuilder(HostBuilder &host, std::string name);

    HostBuilder *host_;
    ResourceDefinition definition_;
};

class HostBuilder {
public:
    HostBuilder &application(std::string id, std::string name);
    HostBuilder &application_descriptor(ApplicationDescriptor descriptor);
    HostBuilder &options(HostOptions options);
    /// Adds a listener, which may be called before listen() returns.
    HostBuilder &on_event(HostEventListener listener);
    [[nodiscard]] ActionBuilder action(std::string name);
    [[nodiscard]] ResourceBuilder resource(std::string name);

    /// On failure nothing is left open or written.
    [[nodiscard]] Result<Host, HostError> listen() const;

private:
    friend class ActionBuilder;
    friend class ResourceBuilder;

    std::optional<ApplicationDescriptor> application_;
    HostOptions options_;
    std::vector<HostEventListener> listeners_;
    std::vector<Action> actions_;
    std::vector<Resource> resources_;
};

} // namespace tesseron
