#include "session.hpp"

#include "handshake.hpp"
#include "limits.hpp"

namespace tesseron::detail {

Session::Session(Application &application, std::shared_ptr<Link> link)
    : application_(application), link_(std::move(link)),
      calls_(std::make_shared<Calls>(application, link_)), resources_(application.resources, link_),
      handshake_deadline_(link_->loop().io())
{
}

void Session::start()
{
    // A silent peer would keep every other gateway out.
    handshake_deadline_.expires_after(limits::handshake);
    handshake_deadline_.async_wait([self = shared_from_this()](boost::system::error_code error) {
        if (!error && !self->welcome_ && !self->ended_)
            self->fail_handshake({TesseronErrorCode::Timeout, "The gateway sent no Welcome"});
    });
    greet();
}

void Session::greet()
{
    Json params =
        handshake::hello(application_.descriptor, application_.actions.list(actions_revision_),
                         application_.resources.list(resources_revision_));
    const auto &credentials = application_.credentials;
    const bool resuming = credentials.has_value();
    if (credentials) {
        params["sessionId"] = credentials->session_id;
        params["resumeToken"] = credentials->resume_token;
    }
    greeting_id_ =
        link_->request(resuming ? "tesseron/resume" : "tesseron/hello", std::move(params),
                       [this, resuming](const wire::Reply &reply) { on_greeted(reply, resuming); });
}

void Session::on_greeted(const wire::Reply &reply, bool resuming)
{
    if (!reply) {
        if (!resuming || reply.error().named_code() == TesseronErrorCode::ProtocolMismatch)
            return fail_handshake(reply.error());
        application_.credentials.reset();
        return greet();
    }
    const auto read = handshake::read_welcome(reply.value());
    if (!read)
        return fail_handshake(read.error());

    const WelcomeResult &welcome = read.value();
    handshake_deadline_.cancel();
    if (!handshake::same_minor_version(welcome.protocol_version))
        link_->loop().log("the gateway speaks protocol " + welcome.protocol_version +
                          ", and this host " + std::string(handshake::version));
    application_.credentials.reset();
    if (welcome.resume_token)
        application_.credentials = {welcome.session_id, *welcome.resume_token};
    welcome_ = welcome;
    application_.set_welcome(welcome);
    announce_changes();
    report({.kind = HostEvent::Kind::Welcome, .welcome = welcome});
}

void Session::fail_handshake(ProtocolError error)
{
    ended_ = true;
    handshake_deadline_.cancel();
    link_->abandon(greeting_id_);
    link_->outbox().close(Outbox::Closing::Refused);
    report({.kind = HostEvent::Kind::HandshakeFailed, .handshake_failure = std::move(error)});
}

void Session::end()
{
    if (ended_)
        return;
    if (!welcome_)
        return fail_handshake(
            {TesseronErrorCode::TransportClosed, "The connection closed before the Welcome"});
    ended_ = true;
    application_.set_welcome(std::nullopt);
    calls_->cancel_all();
    resources_.end_all();
    report({.kind = HostEvent::Kind::Disconnected});
}

void Session::receive(std::string_view text)
{
    if (ended_)
        return;
    wire::Message message = wire::decode(text);
    switch (message.kind) {
    case wire::Message::Kind::Request:
        return on_request(std::move(message));
    case wire::Message::Kind::Response:
        return link_->resolve(std::move(message));
    case wire::Message::Kind::Notification:
        if (message.method == "actions/cancel")
            calls_->cancel(message.body);
        else if (message.method == "tesseron/claimed")
            on_claimed(message.body);
        return;
    case wire::Message::Kind::Invalid:
        if (message.error)
            link_->outbox().send(wire::error(message.id, *message.error));
        return;
    case wire::Message::Kind::Unreadable:
        return link_->loop().log("dropped a message that is no JSON-RPC 2.0");
    }
}

void Session::on_request(wire::Message request)
{
    const Json &id = request.id;
    if (!welcome_)
        link_->refuse(id, TesseronErrorCode::InvalidRequest, "The handshake is not complete");
    else if (request.method == "actions/invoke")
        calls_->invoke(id, std::move(request.body), *welcome_);
    else if (request.method == "resources/read")
        resources_.read(id, request.body);
    else if (request.method == "resources/subscribe")
        resources_.subscribe(id, request.body);
    else if (request.method == "resources/unsubscribe")
        resources_.unsubscribe(id, request.body);
    else
        link_->refuse(id, TesseronErrorCode::MethodNotFound,
                      "There is no method \"" + request.method + "\"");
}

void Session::on_claimed(const Json &params)
{
    std::optional<ClaimedParams> claimed = handshake::read_claimed(params);
    if (!welcome_ || !claimed)
        return;
    welcome_->claim_code.reset();
    welcome_->agent = claimed->agent;
    welcome_->capabilities = claimed->agent_capabilities.value_or(welcome_->capabilities);
    application_.set_welcome(welcome_);
    report({.kind = HostEvent::Kind::Claimed, .claimed = std::move(claimed)});
}

template <class Entry>
void Session::announce(Catalog<Entry> &catalog, std::uint64_t &revision, const char *method,
                       const char *key)
{
    if (!catalog.changed_since(revision))
        return;
    Json params;
    params[key] = catalog.list(revision);
    if (auto frame = link_->notification(method, std::move(params)))
        link_->outbox().send(std::move(*frame));
}

void Session::announce_changes()
{
    if (!welcome_ || ended_)
        return;
    resources_.end_orphans();
    announce(application_.actions, actions_revision_, "actions/list_changed", "actions");
    announce(application_.resources, resources_revision_, "resources/list_changed", "resources");
}

void Session::report(const HostEvent &event)
{
    if (application_.shutting_down)
        return;
    for (const HostEventListener &listener : application_.listeners)
        link_->loop().guard("an event listener", [&] { listener(event); });
}

} // namespace tesseron::detail
