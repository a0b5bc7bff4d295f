#include "calls.hpp"

#include "limits.hpp"
#include "spawn.hpp"

namespace tesseron::detail {
namespace {

std::string action_subject(const std::string &name) { return "action \"" + name + "\""; }

ActionError invalid_input(const std::vector<ValidationIssue> &issues)
{
    Json data = Json::array();
    for (std::size_t index = 0; index < std::min(issues.size(), limits::reported_issues); ++index)
        data.push_back({{"message", issues[index].message}, {"path", issues[index].path}});

    // Many clients show the model only the message.
    std::string place;
    for (const std::string &step : issues.front().path)
        place += (place.empty() ? "" : ".") + step;
    std::string message =
        "Invalid input: " + (place.empty() ? "" : place + ": ") + issues.front().message;
    if (issues.size() > 1)
        message += " (and " + std::to_string(issues.size() - 1) + " more)";
    return ActionError::protocol(TesseronErrorCode::InputValidation, std::move(message))
        .with_data(std::move(data));
}

std::optional<ActionError> check_input(const Action &action, const Json &input)
{
    try {
        if (action.validator)
            if (const auto issues = action.validator(input); !issues.empty())
                return invalid_input(issues);
    } catch (...) {
        return ActionError::internal(std::current_exception());
    }
    return std::nullopt;
}

} // namespace

Calls::Calls(Application &application, std::shared_ptr<Link> link)
    : application_(application), link_(std::move(link))
{
}

void Calls::invoke(const Json &id, Json params, const WelcomeResult &welcome)
{
    const auto name = wire::string_member(params, "name");
    const auto invocation_id = wire::string_member(params, "invocationId");
    if (!name || !invocation_id)
        return link_->refuse(id, TesseronErrorCode::InvalidParams,
                             "actions/invoke needs the strings name and invocationId");
    if (running_.contains(*invocation_id))
        return link_->refuse(id, TesseronErrorCode::InvalidParams,
                             "A call with this invocationId is still running");
    std::shared_ptr<const Action> action = application_.actions.find(*name);
    if (!action)
        return link_->refuse(id, TesseronErrorCode::ActionNotFound,
                             "There is no " + action_subject(*name));
    Json input = params.contains("input") ? std::move(params["input"]) : Json::object();
    if (std::optional<ActionError> error = check_input(*action, input))
        return link_->answer(id, std::move(*error), action_subject(*name));

    auto invocation = std::make_shared<Invocation>(
        CallFacts{*name, *invocation_id, welcome.agent, welcome.capabilities,
                  application_.descriptor.origin,
                  wire::string_member(wire::member(params, "client"), "route"),
                  application_.dispatcher},
        link_);
    Running running{id, invocation, boost::asio::steady_timer(link_->loop().io())};
    watch_deadline(running_.emplace(*invocation_id, std::move(running)).first->second,
                   action->timeout);
    spawn(link_->loop(),
          run(shared_from_this(), std::move(action), std::move(invocation), std::move(input)));
}

void Calls::watch_deadline(Running &running, std::chrono::milliseconds timeout)
{
    running.deadline.expires_after(timeout);
    running.deadline.async_wait([self = shared_from_this(), invocation = running.invocation,
                                 timeout](boost::system::error_code error) {
        if (!error)
            self->interrupt(invocation,
                            ActionError::protocol(TesseronErrorCode::Timeout,
                                                  "The action timed out after " +
                                                      std::to_string(timeout.count()) + " ms"));
    });
}

boost::asio::awaitable<void> Calls::run(std::shared_ptr<Calls> self,
                                        std::shared_ptr<const Action> action,
                                        std::shared_ptr<Invocation> invocation, Json input)
{
    // This frame keeps the action, and so the captures of a handler that is replaced meanwhile.
    Result<Json> outcome = Json();
    try {
        auto handling = action->handler(std::move(input), ActionContext(invocation));
        outcome = co_await std::move(handling);
    } catch (...) {
        outcome = ActionError::internal(std::current_exception());
    }
    const std::optional<std::string> cause = outcome ? std::nullopt : outcome.error().cause();
    if (self->answer(*invocation, std::move(outcome)))
        invocation->end(std::nullopt);
    else if (cause)
        self->link_->loop().log(action_subject(action->name) +
                                " failed after it was cancelled: " + *cause);
}

void Calls::cancel(const Json &params)
{
    const auto invocation_id = wire::string_member(params, "invocationId");
    const auto found = invocation_id ? running_.find(*invocation_id) : running_.end();
    if (found == running_.end())
        return;
    const std::shared_ptr<Invocation> invocation = found->second.invocation;
    interrupt(invocation,
              ActionError::protocol(TesseronErrorCode::Cancelled, "The action was cancelled"));
}

void Calls::cancel_all()
{
    for (auto &[invocation_id, running] : std::exchange(running_, {})) {
        running.invocation->silence();
        running.invocation->end(ActionError::protocol(TesseronErrorCode::TransportClosed,
                                                      "The connection to the gateway closed"));
    }
}

void Calls::interrupt(const std::shared_ptr<Invocation> &invocation, const ActionError &reason)
{
    if (answer(*invocation, reason))
        invocation->end(reason);
}

bool Calls::answer(Invocation &invocation, Result<Json> outcome)
{
    const auto found = running_.find(invocation.facts.invocation_id);
    // The id may by now belong to a later call.
    if (found == running_.end() || found->second.invocation.get() != &invocation)
        return false;
    const auto finished = running_.extract(found);
    invocation.silence();
    if (outcome) {
        Json wrapped;
        wrapped["invocationId"] = invocation.facts.invocation_id;
        wrapped["output"] = std::move(outcome.value());
        outcome.value() = std::move(wrapped);
    }
    link_->answer(finished.mapped().request_id, std::move(outcome),
                  action_subject(invocation.facts.action_name));
    return true;
}

} // namespace tesseron::detail
