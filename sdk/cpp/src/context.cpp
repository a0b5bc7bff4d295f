#include <tesseron/context.hpp>

#include "invocation.hpp"

#include <tesseron/schema.hpp>

namespace tesseron {

ProgressUpdate &ProgressUpdate::message(std::string text)
{
    fields_["message"] = std::move(text);
    return *this;
}

ProgressUpdate &ProgressUpdate::percent(double value)
{
    percent_ = value;
    return *this;
}

ProgressUpdate &ProgressUpdate::data(Json value)
{
    fields_["data"] = std::move(value);
    return *this;
}

LogEntry::LogEntry(LogLevel level, std::string message)
{
    fields_["level"] = name_of(level);
    fields_["message"] = std::move(message);
}

LogEntry &LogEntry::meta(Json value)
{
    fields_["meta"] = std::move(value);
    return *this;
}

SampleRequest::SampleRequest(std::string prompt) { fields_["prompt"] = std::move(prompt); }

SampleRequest &SampleRequest::json_schema(Json schema)
{
    fields_["schema"] = std::move(schema);
    return *this;
}

SampleRequest &SampleRequest::max_tokens(std::uint32_t count)
{
    fields_["maxTokens"] = count;
    return *this;
}

ElicitRequest::ElicitRequest(std::string question)
{
    fields_["question"] = std::move(question);
    json_schema(schema::object({schema::required("response", schema::string())}).to_json());
}

ElicitRequest &ElicitRequest::json_schema(Json schema)
{
    fields_["schema"] = std::move(schema);
    return *this;
}

ActionContext::ActionContext(std::shared_ptr<detail::Invocation> invocation)
    : invocation_(std::move(invocation))
{
}

const std::string &ActionContext::action_name() const noexcept
{
    return invocation_->facts.action_name;
}

const std::string &ActionContext::invocation_id() const noexcept
{
    return invocation_->facts.invocation_id;
}

const AgentIdentity &ActionContext::agent() const noexcept { return invocation_->facts.agent; }

const Capabilities &ActionContext::agent_capabilities() const noexcept
{
    return invocation_->facts.capabilities;
}

const std::string &ActionContext::origin() const noexcept { return invocation_->facts.origin; }

const std::optional<std::string> &ActionContext::route() const noexcept
{
    return invocation_->facts.route;
}

std::stop_token ActionContext::stop_token() const noexcept { return invocation_->stop_token(); }

bool ActionContext::cancelled() const noexcept { return stop_token().stop_requested(); }

void ActionContext::progress(ProgressUpdate update) const
{
    invocation_->progress(std::move(update));
}

void ActionContext::log(LogEntry entry) const { invocation_->log(std::move(entry)); }

boost::asio::awaitable<Result<Json>> ActionContext::sample(SampleRequest request) const
{
    return detail::Invocation::sample(invocation_, std::move(request));
}

boost::asio::awaitable<Result<bool>> ActionContext::confirm(std::string question) const
{
    return detail::Invocation::confirm(invocation_, std::move(question));
}

boost::asio::awaitable<Result<std::optional<Json>>>
ActionContext::elicit(ElicitRequest request) const
{
    return detail::Invocation::elicit(invocation_, std::move(request));
}

boost::asio::awaitable<void> ActionContext::wait_for_cancellation() const
{
    return detail::Invocation::wait_for_cancellation(invocation_);
}

} // namespace tesseron
