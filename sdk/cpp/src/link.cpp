#include "link.hpp"

#include "limits.hpp"

namespace tesseron::detail {
namespace {

/// A gateway would drop the whole connection over such a frame.
std::optional<std::string> excess(const std::string &frame)
{
    if (frame.size() <= limits::message_bytes)
        return std::nullopt;
    return "takes " + std::to_string(frame.size()) + " bytes, and the limit is " +
           std::to_string(limits::message_bytes);
}

} // namespace

Link::Link(std::shared_ptr<Loop> loop, std::shared_ptr<Outbox> outbox)
    : loop_(std::move(loop)), outbox_(std::move(outbox))
{
}

std::optional<std::string> Link::notification(const char *method, Json params) const
{
    std::string frame = wire::notification(method, std::move(params));
    if (const auto problem = excess(frame)) {
        loop_->log(std::string("dropped ") + method + ", which " + *problem);
        return std::nullopt;
    }
    return frame;
}

void Link::answer(const Json &id, Result<Json> outcome, const std::string &subject) const
{
    std::string frame;
    if (outcome) {
        frame = wire::result(id, std::move(outcome).value());
    } else {
        const ActionError &error = outcome.error();
        if (const std::optional<std::string> &cause = error.cause())
            loop_->log(subject + " failed: " + *cause);
        frame = wire::error(id, {error.code(), error.message(), error.data()});
    }
    if (const auto problem = excess(frame))
        return refuse(id, TesseronErrorCode::HandlerError,
                      "The answer of " + subject + " " + *problem);
    outbox_->send(std::move(frame));
}

void Link::refuse(const Json &id, TesseronErrorCode code, std::string message) const
{
    outbox_->send(wire::error(id, {code, std::move(message)}));
}

std::uint64_t Link::request(const char *method, Json params, OnReply on_reply)
{
    const std::uint64_t id = ++last_id_;
    std::string frame = wire::request(id, method, std::move(params));
    if (const auto problem = excess(frame)) {
        on_reply(ProtocolError(TesseronErrorCode::InvalidParams, method + (" " + *problem)));
        return id;
    }
    pending_.emplace(id, std::move(on_reply));
    outbox_->send(std::move(frame));
    return id;
}

void Link::resolve(wire::Message response)
{
    if (!response.id.is_number_unsigned())
        return;
    const auto pending = pending_.extract(response.id.get<std::uint64_t>());
    if (!pending)
        return;
    if (response.error)
        pending.mapped()(std::move(*response.error));
    else
        pending.mapped()(std::move(response.body));
}

} // namespace tesseron::detail
