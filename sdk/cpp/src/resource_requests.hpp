#pragma once

#include "catalog.hpp"
#include "feed.hpp"

#include <map>
#include <memory>

namespace tesseron::detail {

/// The reads and subscriptions of one connection. For the host's thread.
class ResourceRequests {
public:
    ResourceRequests(Catalog<Resource> &catalog, std::shared_ptr<Link> link);

    void read(const Json &id, const Json &params);
    void subscribe(const Json &id, const Json &params);
    void unsubscribe(const Json &id, const Json &params);

    /// Ends the subscriptions whose resource was removed or replaced.
    void end_orphans();
    void end_all();

private:
    struct Subscribed {
        std::shared_ptr<const Resource> resource;
        std::shared_ptr<Feed> feed;
        Subscription subscription;
    };

    /// Null after refusing the request.
    std::shared_ptr<const Resource> find_or_refuse(const Json &id, const Json &params);
    void end(const std::string &subscription_id);

    Catalog<Resource> &catalog_;
    const std::shared_ptr<Link> link_;
    std::map<std::string, Subscribed> subscribed_;
};

} // namespace tesseron::detail
