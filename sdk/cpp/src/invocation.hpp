#pragma once

#include "link.hpp"

#include <tesseron/context.hpp>
#include <tesseron/options.hpp>

#include <memory>
#include <mutex>
#include <stop_token>

namespace tesseron::detail {

/// What stays the same during a call.
struct CallFacts {
    std::string action_name;
    std::string invocation_id;
    AgentIdentity agent;
    Capabilities capabilities;
    std::string origin;
    std::optional<std::string> route;
    ApplicationDispatcher dispatcher;
};

/// The state behind an ActionContext. It holds nothing of the io_context, which it may outlive.
class Invocation {
public:
    Invocation(CallFacts call, std::shared_ptr<Link> link);

    const CallFacts facts;

    /// Throws unless called on the host's thread, where the awaitables belong.
    Loop &host_loop() const;
    const std::shared_ptr<Loop> &shared_loop() const { return link_->shared_loop(); }
    std::stop_token stop_token() const { return cancelled_.get_token(); }

    /// Sends no more progress. Comes before the answer.
    void silence();
    /// The call has its answer, for a cancellation if there is a reason.
    void end(std::optional<ActionError> cancellation);

    void progress(ProgressUpdate update);
    void log(LogEntry entry) const;

    // Static, so that each coroutine owns its invocation.
    using Shared = std::shared_ptr<Invocation>;
    static boost::asio::awaitable<Result<Json>> sample(Shared self, SampleRequest request);
    static boost::asio::awaitable<Result<bool>> confirm(Shared self, std::string question);
    static boost::asio::awaitable<Result<std::optional<Json>>> elicit(Shared self,
                                                                      ElicitRequest request);
    static boost::asio::awaitable<void> wait_for_cancellation(Shared self);

private:
    boost::asio::awaitable<Result<Json>> ask(const char *method, Json params);
    ActionError unavailable(TesseronErrorCode code, const char *feature) const;

    const std::shared_ptr<Link> link_;
    std::stop_source cancelled_;
    std::stop_source ended_;
    ActionError end_reason_;

    std::mutex progress_mutex_;
    bool silent_ = false;
    double highest_percent_ = 0;
    Outbox::Series progress_series_;
};

} // namespace tesseron::detail
