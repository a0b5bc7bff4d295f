#include "invocation.hpp"

#include "deferred.hpp"
#include "wakeup.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace tesseron::detail {

using OnStop = std::stop_callback<std::function<void()>>;

namespace {

/// What keeps a schema from being shown as a form, if anything.
std::optional<std::string> form_fault(const Json &schema)
{
    if (wire::member(schema, "type") != "object")
        return "its type must be \"object\"";
    for (const char *keyword : {"oneOf", "anyOf", "allOf", "not"})
        if (schema.contains(keyword))
            return std::string("it cannot use ") + keyword;
    const Json &properties = wire::member(schema, "properties");
    if (!properties.is_null() && !properties.is_object())
        return "its properties must be an object";
    for (auto property = properties.begin(); property != properties.end(); ++property) {
        const Json &declared = wire::member(*property, "type");
        const Json &type = declared.is_array() && !declared.empty() ? declared.front() : declared;
        if (!type.is_null() && type != "string" && type != "number" && type != "integer" &&
            type != "boolean")
            return "property \"" + property.key() +
                   "\" must be a string, number, integer or boolean";
    }
    return std::nullopt;
}

Json confirmation_form()
{
    return {{"type", "object"}, {"properties", Json::object()}, {"required", Json::array()}};
}

} // namespace

Invocation::Invocation(CallFacts call, std::shared_ptr<Link> link)
    : facts(std::move(call)), link_(std::move(link)),
      end_reason_(ActionError::protocol(TesseronErrorCode::Cancelled, "The call is over"))
{
}

Loop &Invocation::host_loop() const
{
    if (!link_->loop().on_host_thread())
        throw std::logic_error("an ActionContext can be awaited only on the host's thread");
    return link_->loop();
}

void Invocation::silence()
{
    const std::lock_guard lock(progress_mutex_);
    silent_ = true;
}

void Invocation::end(std::optional<ActionError> cancellation)
{
    if (cancellation) {
        end_reason_ = std::move(*cancellation);
        cancelled_.request_stop();
    }
    ended_.request_stop();
}

void Invocation::progress(ProgressUpdate update)
{
    Json params = std::move(update.fields_);
    params["invocationId"] = facts.invocation_id;
    // Held while sending, or two threads' percentages could arrive in the wrong order.
    const std::lock_guard lock(progress_mutex_);
    if (silent_)
        return;
    if (update.percent_ && !std::isnan(*update.percent_)) {
        highest_percent_ = std::clamp(*update.percent_, highest_percent_, 100.0);
        params["percent"] = wire::number(highest_percent_);
    }
    if (auto frame = link_->notification("actions/progress", std::move(params)))
        link_->outbox().send_newest(std::move(*frame), progress_series_);
}

void Invocation::log(LogEntry entry) const
{
    entry.fields_["invocationId"] = facts.invocation_id;
    if (auto frame = link_->notification("log", std::move(entry.fields_)))
        link_->outbox().send_unless_congested(std::move(*frame));
}

boost::asio::awaitable<Result<Json>> Invocation::ask(const char *method, Json params)
{
    Wakeup wakeup(host_loop().io());
    if (ended_.stop_requested())
        co_return end_reason_;
    const OnStop on_end(ended_.get_token(), [&wakeup] { wakeup.notify(); });

    std::optional<wire::Reply> reply;
    params["invocationId"] = facts.invocation_id;
    const std::uint64_t id = link_->request(method, std::move(params), [&](wire::Reply got) {
        reply.emplace(std::move(got));
        wakeup.notify();
    });
    const Deferred abandon([&] { link_->abandon(id); });
    co_await wakeup.wait();

    // A "yes" that crosses a cancellation must not start the work.
    if (!reply || ended_.stop_requested())
        co_return end_reason_;
    if (reply->ok())
        co_return std::move(*reply).value();
    const ProtocolError &error = reply->error();
    co_return ActionError::protocol(static_cast<TesseronErrorCode>(error.code()), error.message(),
                                    error.data());
}

ActionError Invocation::unavailable(TesseronErrorCode code, const char *feature) const
{
    return ActionError::protocol(code, std::string("The agent's client does not offer ") + feature)
        .with_data({{"clientName", facts.agent.name}});
}

boost::asio::awaitable<Result<Json>> Invocation::sample(Shared self, SampleRequest request)
{
    if (!self->facts.capabilities.sampling)
        co_return self->unavailable(TesseronErrorCode::SamplingNotAvailable, "sampling");
    const bool wants_json = request.fields_.contains("schema");
    const Result<Json> reply = co_await self->ask("sampling/request", std::move(request.fields_));
    if (!reply)
        co_return reply.error();

    const Json &content = wire::member(reply.value(), "content");
    if (!wants_json || !content.is_string())
        co_return content;
    if (std::optional<Json> parsed = wire::parse(content.get_ref<const std::string &>()))
        co_return std::move(*parsed);
    co_return ActionError::handler("The model's answer is not the JSON that was asked for");
}

boost::asio::awaitable<Result<bool>> Invocation::confirm(Shared self, std::string question)
{
    ElicitRequest request(std::move(question));
    request.json_schema(confirmation_form());
    const auto answer = co_await elicit(std::move(self), std::move(request));
    if (answer)
        co_return answer.value().has_value();
    if (answer.error().code() == TesseronErrorCode::ElicitationNotAvailable)
        co_return false;
    co_return answer.error();
}

boost::asio::awaitable<Result<std::optional<Json>>> Invocation::elicit(Shared self,
                                                                       ElicitRequest request)
{
    if (!self->facts.capabilities.elicitation)
        co_return self->unavailable(TesseronErrorCode::ElicitationNotAvailable, "elicitation");
    if (const auto fault = form_fault(request.fields_["schema"]))
        co_return ActionError::protocol(TesseronErrorCode::InvalidParams,
                                        "The elicitation schema is not allowed: " + *fault);
    const Result<Json> reply =
        co_await self->ask("elicitation/request", std::move(request.fields_));
    if (!reply)
        co_return reply.error();

    std::optional<Json> value;
    if (wire::member(reply.value(), "action") == "accept") {
        const Json &given = wire::member(reply.value(), "value");
        value.emplace(given.is_null() ? Json::object() : given);
    }
    co_return value;
}

boost::asio::awaitable<void> Invocation::wait_for_cancellation(Shared self)
{
    Wakeup wakeup(self->host_loop().io());
    const OnStop on_end(self->ended_.get_token(), [&wakeup] { wakeup.notify(); });
    co_await wakeup.wait();
    // Waiting on would keep the coroutine until shutdown, and returning would be a lie.
    if (!self->cancelled_.stop_requested())
        throw boost::system::system_error(boost::asio::error::operation_aborted);
}

} // namespace tesseron::detail
