#pragma once

#include <tesseron/asio.hpp>
#include <tesseron/error.hpp>
#include <tesseron/json.hpp>
#include <tesseron/result.hpp>

#include <functional>
#include <memory>
#include <string>

namespace tesseron {

namespace detail {
class Feed;
}

/// Pushes values to one subscription. A copy may go to any thread and outlive the host.
class ResourceEmitter {
public:
    explicit ResourceEmitter(std::shared_ptr<detail::Feed> feed);

    /// Never waits for the gateway. Does nothing once the subscription has ended.
    void emit(Json value) const;
    const std::string &subscription_id() const noexcept;

private:
    std::shared_ptr<detail::Feed> feed_;
};

/// Owns a teardown, which runs once: on stop(), or else on destruction.
class Subscription {
public:
    static Subscription with_teardown(std::function<void()> teardown);
    static Subscription without_teardown();

    Subscription(Subscription &&other) noexcept;
    Subscription &operator=(Subscription &&other) noexcept;
    ~Subscription();

    void stop();

private:
    explicit Subscription(std::function<void()> teardown);

    std::function<void()> teardown_;
};

using ResourceReader = std::function<boost::asio::awaitable<Result<Json>>()>;
using ResourceSubscriber = std::function<Subscription(ResourceEmitter)>;

/// What a ResourceDefinition yields.
struct Resource {
    std::string name{};
    std::string description{};
    ResourceSubscriber subscriber{};
    ResourceReader reader{};
};

/// Describes a resource for Host::register_resource.
class ResourceDefinition {
public:
    explicit ResourceDefinition(std::string name);

    ResourceDefinition &description(std::string text);
    /// Makes the resource subscribable.
    ResourceDefinition &subscribe(ResourceSubscriber subscriber);
    [[nodiscard]] Resource reader(ResourceReader reader) const;

private:
    Resource resource_;
};

} // namespace tesseron
