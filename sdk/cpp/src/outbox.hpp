#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

namespace tesseron::detail {

/// The frames that wait for one connection, in order. Any thread adds to it without blocking,
/// and its size is bounded however slowly the gateway reads.
class Outbox {
public:
    /// WebSocket close codes.
    enum class Closing : std::uint16_t { Shutdown = 1001, Refused = 1002, Overflow = 1008 };

    /// Remembers the last frame of a series in which only the newest matters.
    class Series {
        friend class Outbox;
        std::optional<std::uint64_t> last_;
    };

    /// wake is called, on the sender's thread, when there is something new to take.
    explicit Outbox(std::function<void()> wake) : wake_(std::move(wake)) {}

    void send(std::string frame);
    void send_newest(std::string frame, Series &series);
    void send_unless_congested(std::string frame);
    /// Accepts no more, and has the connection closed after what waits.
    void close(Closing reason);

    std::optional<std::string> take();
    std::optional<Closing> closing() const;
    /// The connection is gone.
    void discard();

private:
    void push(std::string frame);

    const std::function<void()> wake_;
    mutable std::mutex mutex_;
    std::deque<std::string> frames_;
    std::size_t bytes_ = 0;
    /// The serial number of the first waiting frame.
    std::uint64_t taken_ = 0;
    std::optional<Closing> closing_;
};

} // namespace tesseron::detail
