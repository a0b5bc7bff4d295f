#pragma once

#include "application.hpp"
#include "invocation.hpp"

#include <boost/asio/steady_timer.hpp>

#include <map>
#include <memory>

namespace tesseron::detail {

/// The running actions of one connection. Each gets exactly one answer. For the host's thread.
class Calls : public std::enable_shared_from_this<Calls> {
public:
    Calls(Application &application, std::shared_ptr<Link> link);

    void invoke(const Json &id, Json params, const WelcomeResult &welcome);
    void cancel(const Json &params);
    /// The connection is gone, so nothing is answered.
    void cancel_all();

private:
    struct Running {
        Json request_id;
        std::shared_ptr<Invocation> invocation;
        boost::asio::steady_timer deadline;
    };

    static boost::asio::awaitable<void> run(std::shared_ptr<Calls> self,
                                            std::shared_ptr<const Action> action,
                                            std::shared_ptr<Invocation> invocation, Json input);
    void watch_deadline(Running &running, std::chrono::milliseconds timeout);
    void interrupt(const std::shared_ptr<Invocation> &invocation, const ActionError &reason);
    /// False if the call has had its answer.
    bool answer(Invocation &invocation, Result<Json> outcome);

    Application &application_;
    const std::shared_ptr<Link> link_;
    std::map<std::string, Running> running_;
};

} // namespace tesseron::detail
