#include "resource_requests.hpp"

#include "spawn.hpp"

namespace tesseron::detail {
namespace {

std::string resource_subject(const std::string &name) { return "resource \"" + name + "\""; }

boost::asio::awaitable<void> run_reader(std::shared_ptr<Link> link,
                                        std::shared_ptr<const Resource> resource, Json id)
{
    Result<Json> outcome = Json();
    try {
        outcome = co_await resource->reader();
    } catch (...) {
        outcome = ActionError::internal(std::current_exception());
    }
    if (outcome) {
        Json wrapped;
        wrapped["value"] = std::move(outcome.value());
        outcome.value() = std::move(wrapped);
    }
    link->answer(id, std::move(outcome), resource_subject(resource->name));
}

} // namespace

ResourceRequests::ResourceRequests(Catalog<Resource> &catalog, std::shared_ptr<Link> link)
    : catalog_(catalog), link_(std::move(link))
{
}

std::shared_ptr<const Resource> ResourceRequests::find_or_refuse(const Json &id, const Json &params)
{
    const auto name = wire::string_member(params, "name");
    if (!name) {
        link_->refuse(id, TesseronErrorCode::InvalidParams, "name must be a string");
        return nullptr;
    }
    std::shared_ptr<const Resource> resource = catalog_.find(*name);
    if (!resource)
        link_->refuse(id, TesseronErrorCode::ActionNotFound,
                      "There is no " + resource_subject(*name));
    return resource;
}

void ResourceRequests::read(const Json &id, const Json &params)
{
    if (std::shared_ptr<const Resource> resource = find_or_refuse(id, params))
        spawn(link_->loop(), run_reader(link_, std::move(resource), id));
}

void ResourceRequests::subscribe(const Json &id, const Json &params)
{
    const auto subscription_id = wire::string_member(params, "subscriptionId");
    if (!subscription_id)
        return link_->refuse(id, TesseronErrorCode::InvalidParams,
                             "subscriptionId must be a string");
    const std::shared_ptr<const Resource> resource = find_or_refuse(id, params);
    if (!resource)
        return;
    const std::string subject = resource_subject(resource->name);
    if (!resource->subscriber)
        return link_->refuse(id, TesseronErrorCode::ActionNotFound,
                             "The " + subject + " is not subscribable");

    end(*subscription_id);
    const auto feed = std::make_shared<Feed>(*subscription_id, link_);
    try {
        subscribed_.emplace(
            *subscription_id,
            Subscribed{resource, feed, resource->subscriber(ResourceEmitter(feed))});
    } catch (...) {
        feed->close();
        return link_->answer(id, ActionError::internal(std::current_exception()), subject);
    }
    link_->answer(id, Json(), subject);
    feed->open();
    // The subscriber itself may have removed the resource.
    if (catalog_.find(resource->name) != resource)
        end(*subscription_id);
}

void ResourceRequests::unsubscribe(const Json &id, const Json &params)
{
    const auto subscription_id = wire::string_member(params, "subscriptionId");
    if (!subscription_id)
        return link_->refuse(id, TesseronErrorCode::InvalidParams,
                             "subscriptionId must be a string");
    end(*subscription_id);
    link_->answer(id, Json(), "unsubscribing");
}

void ResourceRequests::end_orphans()
{
    std::vector<std::string> orphans;
    for (const auto &[subscription_id, subscribed] : subscribed_)
        if (catalog_.find(subscribed.resource->name) != subscribed.resource)
            orphans.push_back(subscription_id);
    for (const std::string &subscription_id : orphans)
        end(subscription_id);
}

void ResourceRequests::end_all()
{
    while (!subscribed_.empty())
        end(subscribed_.begin()->first);
}

void ResourceRequests::end(const std::string &subscription_id)
{
    // Taken out first, since the teardown may remove resources and so come back here.
    const auto ended = subscribed_.extract(subscription_id);
    if (!ended)
        return;
    Subscribed &subscribed = ended.mapped();
    subscribed.feed->close();
    link_->loop().guard("a teardown of " + resource_subject(subscribed.resource->name),
                        [&] { subscribed.subscription.stop(); });
}

} // namespace tesseron::detail
