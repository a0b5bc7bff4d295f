// The WebSocket binding. Only websocket.cpp includes Beast.
#pragma once

#include "loop.hpp"
#include "outbox.hpp"

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace tesseron::detail {

/// The protocol's side of a connection.
class Receiver {
public:
    virtual ~Receiver() = default;
    virtual void receive(std::string_view text) = 0;
    /// The connection is closing or gone. May be called again.
    virtual void end() = 0;
};

/// Accepts gateways and serves one at a time. Once started, it belongs to the host's thread.
class Listener {
public:
    using Connect = std::function<std::shared_ptr<Receiver>(std::shared_ptr<Outbox>)>;

    static bool is_loopback(const std::string &address);
    /// Throws if it cannot listen.
    static std::shared_ptr<Listener> open(std::shared_ptr<Loop> loop, const std::string &address,
                                          std::uint16_t port);

    virtual ~Listener() = default;
    virtual std::string local_address() const = 0;
    virtual void start(Connect connect) = 0;
    /// Stops accepting, says goodbye to the gateway, and then calls closed.
    virtual void close(std::function<void()> closed) = 0;
};

} // namespace tesseron::detail
