#pragma once

#include <tesseron/asio.hpp>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>

namespace tesseron::detail {

/// Lets one coroutine sleep until it is told to go on. For the host's thread. It is a timer that
/// never expires, so the io_context owns the sleeper, and Asio's own cancellation reaches it.
class Wakeup {
public:
    explicit Wakeup(boost::asio::io_context &io)
        : timer_(io, boost::asio::steady_timer::time_point::max())
    {
    }

    void notify()
    {
        notified_ = true;
        timer_.cancel();
    }

    /// Throws operation_aborted if Asio cancels the wait, as `a || b` does to the loser.
    boost::asio::awaitable<void> wait()
    {
        boost::system::error_code error;
        if (!notified_)
            co_await timer_.async_wait(
                boost::asio::redirect_error(boost::asio::use_awaitable, error));
        if (!notified_)
            throw boost::system::system_error(error);
    }

private:
    boost::asio::steady_timer timer_;
    bool notified_ = false;
};

} // namespace tesseron::detail
