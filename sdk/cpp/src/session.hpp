#pragma once

#include "application.hpp"
#include "calls.hpp"
#include "resource_requests.hpp"
#include "websocket.hpp"

#include <boost/asio/steady_timer.hpp>

#include <memory>

namespace tesseron::detail {

/// The protocol on one connection: shakes hands, then routes messages. For the host's thread.
class Session final : public Receiver, public std::enable_shared_from_this<Session> {
public:
    Session(Application &application, std::shared_ptr<Link> link);

    void start();
    void receive(std::string_view text) override;
    void end() override;
    /// Tells a gateway that has welcomed this host about lists that changed.
    void announce_changes();

private:
    void greet();
    void on_greeted(const wire::Reply &reply, bool resuming);
    void fail_handshake(ProtocolError error);
    void on_request(wire::Message request);
    void on_claimed(const Json &params);
    void report(const HostEvent &event);

    template <class Entry>
    void announce(Catalog<Entry> &catalog, std::uint64_t &revision, const char *method,
                  const char *key);

    Application &application_;
    const std::shared_ptr<Link> link_;
    const std::shared_ptr<Calls> calls_;
    ResourceRequests resources_;
    boost::asio::steady_timer handshake_deadline_;
    std::uint64_t greeting_id_ = 0;
    std::uint64_t actions_revision_ = 0;
    std::uint64_t resources_revision_ = 0;
    std::optional<WelcomeResult> welcome_;
    bool ended_ = false;
};

} // namespace tesseron::detail
