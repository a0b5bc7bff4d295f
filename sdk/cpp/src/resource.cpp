#include <tesseron/resource.hpp>

#include "feed.hpp"

namespace tesseron {

ResourceEmitter::ResourceEmitter(std::shared_ptr<detail::Feed> feed) : feed_(std::move(feed)) {}

void ResourceEmitter::emit(Json value) const { feed_->emit(std::move(value)); }

const std::string &ResourceEmitter::subscription_id() const noexcept { return feed_->id; }

Subscription::Subscription(std::function<void()> teardown) : teardown_(std::move(teardown)) {}

Subscription Subscription::with_teardown(std::function<void()> teardown)
{
    return Subscription(std::move(teardown));
}

Subscription Subscription::without_teardown() { return Subscription(nullptr); }

Subscription::Subscription(Subscription &&other) noexcept { teardown_.swap(other.teardown_); }

Subscription &Subscription::operator=(Subscription &&other) noexcept
{
    Subscription replaced(std::move(other));
    teardown_.swap(replaced.teardown_);
    return *this;
}

Subscription::~Subscription()
{
    try {
        stop();
    } catch (...) { // NOLINT(bugprone-empty-catch): whoever wants the exception calls stop()
    }
}

void Subscription::stop()
{
    if (const std::function<void()> teardown = std::exchange(teardown_, nullptr))
        teardown();
}

ResourceDefinition::ResourceDefinition(std::string name) { resource_.name = std::move(name); }

ResourceDefinition &ResourceDefinition::description(std::string text)
{
    resource_.description = std::move(text);
    return *this;
}

ResourceDefinition &ResourceDefinition::subscribe(ResourceSubscriber subscriber)
{
    resource_.subscriber = std::move(subscriber);
    return *this;
}

Resource ResourceDefinition::reader(ResourceReader reader) const
{
    Resource resource = resource_;
    resource.reader = std::move(reader);
    return resource;
}

} // namespace tesseron
