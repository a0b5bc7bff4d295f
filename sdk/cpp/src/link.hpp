#pragma once

#include "loop.hpp"
#include "outbox.hpp"
#include "wire.hpp"

#include <cstdint>
#include <functional>
#include <map>
#include <memory>

namespace tesseron::detail {

/// JSON-RPC over one connection. Any thread may notify; the rest is for the host's thread.
class Link {
public:
    using OnReply = std::function<void(wire::Reply)>;

    Link(std::shared_ptr<Loop> loop, std::shared_ptr<Outbox> outbox);

    Loop &loop() const { return *loop_; }
    const std::shared_ptr<Loop> &shared_loop() const { return loop_; }
    Outbox &outbox() const { return *outbox_; }

    /// A frame for the outbox, or nothing if it is too large, which is logged.
    std::optional<std::string> notification(const char *method, Json params) const;

    /// Sends the value or the error. An internal error's cause goes to the log, after `subject`.
    void answer(const Json &id, Result<Json> outcome, const std::string &subject) const;
    void refuse(const Json &id, TesseronErrorCode code, std::string message) const;

    /// Calls on_reply once, unless the returned id is abandoned first.
    std::uint64_t request(const char *method, Json params, OnReply on_reply);
    void abandon(std::uint64_t id) { pending_.erase(id); }
    void resolve(wire::Message response);

private:
    std::shared_ptr<Loop> loop_;
    std::shared_ptr<Outbox> outbox_;
    std::uint64_t last_id_ = 0;
    std::map<std::uint64_t, OnReply> pending_;
};

} // namespace tesseron::detail
