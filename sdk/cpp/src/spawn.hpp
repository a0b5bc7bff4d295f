#pragma once

#include "loop.hpp"

#include <tesseron/asio.hpp>

#include <boost/asio/co_spawn.hpp>

namespace tesseron::detail {

/// Starts a coroutine on the host's thread. What it throws goes to the application's log.
inline void spawn(Loop &loop, boost::asio::awaitable<void> coroutine)
{
    boost::asio::co_spawn(loop.io(), std::move(coroutine), [](const std::exception_ptr &failure) {
        if (failure)
            std::rethrow_exception(failure);
    });
}

} // namespace tesseron::detail
