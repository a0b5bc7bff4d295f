#pragma once

#include "link.hpp"

#include <deque>
#include <memory>
#include <mutex>
#include <string>

namespace tesseron::detail {

/// The state behind a ResourceEmitter. Updates leave only between open() and close(), and so
/// between the answers to subscribe and unsubscribe.
class Feed {
public:
    Feed(std::string subscription_id, std::shared_ptr<Link> link);

    const std::string id;

    void emit(Json value);
    /// Also sends what was emitted while the subscriber ran.
    void open();
    void close();

private:
    enum class State { Starting, Open, Closed };

    const std::shared_ptr<Link> link_;
    std::mutex mutex_;
    State state_ = State::Starting;
    std::deque<std::string> early_frames_;
    std::size_t early_bytes_ = 0;
    Outbox::Series series_;
};

} // namespace tesseron::detail
