// Lends work to the application's thread. The work refers to a suspended handler, so it must
// never start, or still run, once that handler is destroyed.
#include "deferred.hpp"
#include "invocation.hpp"
#include "wakeup.hpp"

#include <stdexcept>

namespace tesseron {
namespace detail {

/// Shared by the waiting handler and the application's queue.
class Errand : public std::enable_shared_from_this<Errand> {
public:
    Errand(std::shared_ptr<Loop> loop, std::function<void()> work, Wakeup &wakeup)
        : loop_(std::move(loop)), work_(std::move(work)), wakeup_(&wakeup)
    {
    }

    /// Only the first of run, fail and withdraw has an effect.
    void run()
    {
        const std::lock_guard lock(mutex_);
        if (!work_)
            return;
        try {
            loop_->run_awaited(work_);
        } catch (...) {
            failure_ = std::current_exception();
        }
        finish();
    }

    void fail()
    {
        const std::lock_guard lock(mutex_);
        if (!work_)
            return;
        failure_ = std::make_exception_ptr(
            std::runtime_error("the application's dispatcher dropped the work without running it"));
        finish();
    }

    /// Waits for work that is running, and returns what it threw.
    std::exception_ptr withdraw()
    {
        const std::lock_guard lock(mutex_);
        work_ = nullptr;
        wakeup_ = nullptr;
        return std::exchange(failure_, nullptr);
    }

private:
    void finish()
    {
        work_ = nullptr;
        loop_->post([self = shared_from_this()] {
            if (self->wakeup_)
                self->wakeup_->notify();
        });
    }

    const std::shared_ptr<Loop> loop_;
    std::mutex mutex_;
    std::function<void()> work_;
    std::exception_ptr failure_;
    /// For the host's thread.
    Wakeup *wakeup_;
};

/// What the dispatcher gets. When its last copy goes unrun, the handler must not wait for ever.
static std::function<void()> ticket_for(const std::shared_ptr<Errand> &errand)
{
    const std::shared_ptr<Errand> ticket(errand.get(), [errand](Errand *) { errand->fail(); });
    // Copied first, because the work may clear the queue that holds this function.
    return [ticket] { std::shared_ptr<Errand>(ticket)->run(); };
}

} // namespace detail

boost::asio::awaitable<void> ActionContext::dispatch(const detail::Invocation &invocation,
                                                     std::function<void()> work)
{
    detail::Wakeup wakeup(invocation.host_loop().io());
    if (!invocation.facts.dispatcher) {
        work();
        co_return;
    }
    const auto errand =
        std::make_shared<detail::Errand>(invocation.shared_loop(), std::move(work), wakeup);
    const detail::Deferred withdraw([&] { errand->withdraw(); });
    invocation.facts.dispatcher(ticket_for(errand));
    co_await wakeup.wait();
    if (const std::exception_ptr failure = errand->withdraw())
        std::rethrow_exception(failure);
}

} // namespace tesseron
