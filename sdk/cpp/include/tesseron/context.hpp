#pragma once

#include <tesseron/asio.hpp>
#include <tesseron/error.hpp>
#include <tesseron/json.hpp>
#include <tesseron/protocol.hpp>
#include <tesseron/result.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <type_traits>
#include <utility>

namespace tesseron {

namespace detail {
class Invocation;
}

class ProgressUpdate {
public:
    ProgressUpdate &message(std::string text);
    /// Sent within 0 to 100, and never below what the call has sent before.
    ProgressUpdate &percent(double value);
    ProgressUpdate &data(Json value);

private:
    friend class detail::Invocation;

    Json fields_ = Json::object();
    std::optional<double> percent_;
};

class LogEntry {
public:
    static LogEntry debug(std::string message) { return {LogLevel::Debug, std::move(message)}; }
    static LogEntry info(std::string message) { return {LogLevel::Info, std::move(message)}; }
    static LogEntry warn(std::string message) { return {LogLevel::Warn, std::move(message)}; }
    static LogEntry error(std::string message) { return {LogLevel::Error, std::move(message)}; }

    LogEntry &meta(Json value);

private:
    friend class detail::Invocation;
    LogEntry(LogLevel level, std::string message);

    Json fields_;
};

class SampleRequest {
public:
    explicit SampleRequest(std::string prompt);

    /// Has the answer parsed as JSON. The model may never see the schema, so the prompt should
    /// describe the shape too.
    SampleRequest &json_schema(Json schema);
    SampleRequest &max_tokens(std::uint32_t count);

private:
    friend class detail::Invocation;

    Json fields_;
};

class ElicitRequest {
public:
    /// Asks for one string, `response`, unless json_schema says otherwise.
    explicit ElicitRequest(std::string question);

    /// An object whose properties are strings, numbers, integers or booleans.
    ElicitRequest &json_schema(Json schema);

private:
    friend class detail::Invocation;

    Json fields_;
};

/// One call of an action. A copy may go to any thread and outlive the host, but the awaitables
/// belong on the host's thread.
class ActionContext {
public:
    explicit ActionContext(std::shared_ptr<detail::Invocation> invocation);

    const std::string &action_name() const noexcept;
    const std::string &invocation_id() const noexcept;
    const AgentIdentity &agent() const noexcept;
    const Capabilities &agent_capabilities() const noexcept;
    const std::string &origin() const noexcept;
    const std::optional<std::string> &route() const noexcept;

    /// Stopped by a cancellation, the timeout, a disconnect or shutdown.
    std::stop_token stop_token() const noexcept;
    bool cancelled() const noexcept;

    /// Dropped once the call has its answer.
    void progress(ProgressUpdate update) const;
    void log(LogEntry entry) const;

    /// Asks the agent's model.
    boost::asio::awaitable<Result<Json>> sample(SampleRequest request) const;
    /// True only if the user accepts: false too if the agent cannot ask.
    boost::asio::awaitable<Result<bool>> confirm(std::string question) const;
    /// Empty if the user declines or cancels.
    boost::asio::awaitable<Result<std::optional<Json>>> elicit(ElicitRequest request) const;

    /// In a coroutine that outlives an uncancelled call, throws Asio's operation_aborted.
    boost::asio::awaitable<void> wait_for_cancellation() const;

    /// Runs work through the application's dispatcher, and continues on the host's thread with
    /// what it returned or threw. The work may refer to the handler's variables.
    template <class Work, class Value = std::decay_t<std::invoke_result_t<Work &>>>
    boost::asio::awaitable<Value> on_application_thread(Work work) const
    {
        return dispatch_for_value<Value>(invocation_, std::move(work));
    }

private:
    static boost::asio::awaitable<void> dispatch(const detail::Invocation &invocation,
                                                 std::function<void()> work);

    template <class Value, class Work>
    static boost::asio::awaitable<Value>
    dispatch_for_value(std::shared_ptr<detail::Invocation> invocation, Work work)
    {
        if constexpr (std::is_void_v<Value>) {
            co_await dispatch(*invocation, std::ref(work));
        } else {
            std::optional<Value> value;
            auto keep_value = [&] { value.emplace(work()); };
            co_await dispatch(*invocation, std::ref(keep_value));
            // NOLINTNEXTLINE(bugprone-unchecked-optional-access): dispatch ran the work or threw
            co_return std::move(*value);
        }
    }

    std::shared_ptr<detail::Invocation> invocation_;
};

} // namespace tesseron
