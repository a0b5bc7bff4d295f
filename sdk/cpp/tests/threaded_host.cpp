// A host program for what only C++ has: an application thread, emitting threads and lifetimes.
// It aborts if a callback runs on the wrong thread, or a teardown does not run exactly once.
#include "report.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#if BOOST_ASIO_VERSION >= 102000
#include <boost/asio/experimental/awaitable_operators.hpp>
#endif

#include <atomic>
#include <condition_variable>
#include <deque>
#include <iostream>
#include <mutex>
#include <thread>

namespace {

using namespace tesseron;
using namespace std::chrono_literals;
using Answer = boost::asio::awaitable<Result<Json>>;
using Work = std::function<void()>;

void require(bool holds, const char *rule)
{
    if (!holds) {
        std::cerr << "broken rule: " << rule << '\n';
        std::abort();
    }
}

const std::thread::id application_thread = std::this_thread::get_id();

void require_host_thread()
{
    static const std::thread::id host_thread = std::this_thread::get_id();
    require(std::this_thread::get_id() == host_thread && host_thread != application_thread,
            "all callbacks run on the host's one thread");
}

/// The application's event loop.
class Queue {
public:
    /// Empty work ends run().
    void post(Work work)
    {
        const std::lock_guard lock(mutex_);
        waiting_.push_back(std::move(work));
        posted_.notify_one();
    }

    void run()
    {
        while (const Work work = next())
            work();
    }

private:
    Work next()
    {
        std::unique_lock lock(mutex_);
        posted_.wait(lock, [this] { return !waiting_.empty(); });
        Work work = std::move(waiting_.front());
        waiting_.pop_front();
        return work;
    }

    std::mutex mutex_;
    std::condition_variable posted_;
    std::deque<Work> waiting_;
};

/// The latest few of something, for threads that use them whether or not they have ended.
template <class Item>
class Recent {
public:
    void add(Item item)
    {
        const std::lock_guard lock(mutex_);
        items_.push_back(std::move(item));
        if (items_.size() > 8)
            items_.pop_front();
    }

    std::deque<Item> copy()
    {
        const std::lock_guard lock(mutex_);
        return items_;
    }

private:
    std::mutex mutex_;
    std::deque<Item> items_;
};

Queue queue;
std::optional<Host> host;
/// Callbacks can begin before listen() returns, and so before `host` is set.
std::atomic<bool> host_is_set = false;
Recent<ResourceEmitter> emitters;
Recent<ActionContext> contexts;
/// How often each subscription was torn down.
std::deque<int> teardowns;
/// Where the dispatcher puts the next work instead of the queue.
Work *diversion = nullptr;
Work held_work;

void dispatch(Work work)
{
    require_host_thread();
    if (Work *place = std::exchange(diversion, nullptr))
        *place = std::move(work);
    else
        queue.post(std::move(work));
}

Subscription subscribe(const ResourceEmitter &emitter)
{
    require_host_thread();
    emitters.add(emitter);
    emitter.emit(emitter.subscription_id());
    return Subscription::with_teardown([&count = teardowns.emplace_back(), emitter] {
        require_host_thread();
        ++count;
        emitter.emit("too late");
        report("teardown");
    });
}

Answer read_nothing()
{
    require_host_thread();
    co_return nullptr;
}

Answer hop(Json input, ActionContext context)
{
    require_host_thread();
    std::string trail = "host";
    co_await context.on_application_thread([&] {
        require(std::this_thread::get_id() == application_thread,
                "work runs through the dispatcher");
        trail += ", application";
        context.progress(ProgressUpdate().percent(50));
    });
    require_host_thread();
    const auto only_movable = co_await context.on_application_thread([&] {
        if (input.contains("throw"))
            throw std::runtime_error("thrown by the work");
        return std::make_unique<std::string>(", host");
    });
    co_return trail + *only_movable;
}

Answer dropped_hop(Json, ActionContext context)
{
    Work lost;
    diversion = &lost;
    boost::asio::post(co_await boost::asio::this_coro::executor, [&] { lost = nullptr; });
    co_await context.on_application_thread([] { require(false, "dropped work never runs"); });
    co_return nullptr;
}

Answer held_hop(Json, ActionContext context)
{
    diversion = &held_work;
    report("called");
    co_await context.on_application_thread([] { require(false, "no work runs after shutdown"); });
    co_return nullptr;
}

Answer quit(Json input, ActionContext context)
{
    std::string farewell(100, '.');
    if (input["on"] == "application") {
        co_await context.on_application_thread([&] {
            host.reset();
            // Long enough for a host that did not wait to have freed the handler's variables.
            std::this_thread::sleep_for(50ms);
            farewell.assign(200, '!');
            report("quit");
        });
    } else {
        require(host && host->shutdown(), "a handler can shut its host down");
        report("quit");
    }
    co_return "bye";
}

boost::asio::awaitable<void> watch(ActionContext context)
{
    co_await context.wait_for_cancellation();
}

/// Returns while a coroutine of its own still waits for the cancellation.
Answer leave_watcher(Json, ActionContext context)
{
    const auto executor = co_await boost::asio::this_coro::executor;
    boost::asio::co_spawn(executor, watch(context), [](const std::exception_ptr &failure) {
        report("watcherEnded", {{"threw", failure != nullptr}});
    });
    boost::asio::steady_timer pause(executor, 1ms);
#if BOOST_ASIO_VERSION >= 102000
    using namespace boost::asio::experimental::awaitable_operators;
    co_await (pause.async_wait(boost::asio::use_awaitable) || context.wait_for_cancellation());
#else
    co_await pause.async_wait(boost::asio::use_awaitable);
#endif
    co_return context.cancelled();
}

Answer linger(Json, ActionContext context)
{
    contexts.add(context);
    const auto confirmed = co_await context.confirm("Never answered?");
    require_host_thread();
    require(!confirmed && context.cancelled(), "a cancellation fails the pending question");
    report("cancelled", {{"code", static_cast<int>(confirmed.error().code())}});
    co_return nullptr;
}

/// Emits and reports without letting the host's thread write anything.
Answer burst(Json input, ActionContext context)
{
    const ResourceEmitter emitter = emitters.copy().back();
    for (int count = 1; count <= input["count"]; ++count) {
        emitter.emit(count);
        context.progress(ProgressUpdate().data(count));
    }
    co_return nullptr;
}

Answer fill(Json input, ActionContext)
{
    co_return std::string(input["count"].get<std::size_t>(), input["byte"].get<char>());
}

Answer tell_welcome(Json, ActionContext context)
{
    const std::optional<WelcomeResult> welcome = host ? host->welcome() : std::nullopt;
    if (!welcome)
        co_return nullptr;
    co_return Json{{"agent", agent_json(welcome->agent)},
                   {"code", welcome->claim_code.value_or("")},
                   {"sampling", welcome->capabilities.sampling},
                   {"origin", context.origin()}};
}

std::vector<ValidationIssue> validate_by_hand(const Json &input)
{
    require_host_thread();
    return std::vector<ValidationIssue>(input.at("issues").get<std::size_t>(), {"bad", {"a", "0"}});
}

HostBuilder describe_host()
{
    HostBuilder builder = Host::builder();
    builder
        .application_descriptor({.id = "threaded",
                                 .name = "Threaded",
                                 .description = "For tests",
                                 .origin = "app://threaded",
                                 .version = "3",
                                 .icon_url = "data:,"})
        .options({.application_dispatcher = dispatch,
                  .log =
                      [](const std::string &line) {
                          require_host_thread();
                          report("log", {{"line", line}});
                      }})
        .on_event([](const HostEvent &) {
            require_host_thread();
            host_is_set.wait(false);
            throw std::runtime_error("thrown by a listener");
        })
        .on_event(report_host_event);
    builder.action("hop").handler(hop);
    builder.action("droppedHop").handler(dropped_hop);
    builder.action("heldHop").handler(held_hop);
    builder.action("quit").handler(quit);
    builder.action("leaveWatcher").handler(leave_watcher);
    builder.action("linger").handler(linger);
    builder.action("lingerBriefly").timeout(5ms).handler(linger);
    builder.action("burst").handler(burst);
    builder.action("fill").timeout(std::chrono::milliseconds::max()).handler(fill);
    builder.action("welcome")
        .input_schema({{"required", {"issues"}}}, validate_by_hand)
        .output_schema({{"type", "object"}})
        .handler(tell_welcome);
    builder.resource("ticks").subscribe(subscribe).reader(read_nothing);
    builder.resource("fleeting").subscribe(subscribe).reader(read_nothing);
    builder.resource("refusing")
        .subscribe([](const ResourceEmitter &emitter) -> Subscription {
            emitter.emit("never sent");
            throw std::runtime_error("thrown by a subscriber");
        })
        .reader(read_nothing);
    builder.resource("clinging")
        .subscribe([](const ResourceEmitter &) {
            return Subscription::with_teardown(
                [] { throw std::runtime_error("thrown by a teardown"); });
        })
        .reader(read_nothing);
    builder.resource("vanishing")
        .subscribe([](const ResourceEmitter &emitter) {
            require(host && host->remove_resource("vanishing"),
                    "a subscriber can remove resources");
            return subscribe(emitter);
        })
        .reader(read_nothing);
    return builder;
}

void emit_until_stopped(const std::stop_token &stop)
{
    for (int tick = 0; !stop.stop_requested(); ++tick) {
        for (const ResourceEmitter &emitter : emitters.copy())
            emitter.emit(tick);
        for (const ActionContext &context : contexts.copy()) {
            context.progress(ProgressUpdate().percent(tick * 7 % 130 - 10));
            context.log(LogEntry::debug("tick"));
        }
        std::this_thread::sleep_for(500us);
    }
}

void change_lists_until_stopped(const std::stop_token &stop, Host &changed)
{
    while (!stop.stop_requested()) {
        changed.register_action(ActionDefinition("hop").handler(hop));
        changed.remove_resource("fleeting");
        changed.register_resource(
            ResourceDefinition("fleeting").subscribe(subscribe).reader(read_nothing));
        std::ignore = changed.welcome();
        std::this_thread::sleep_for(5ms);
    }
}

} // namespace

int main()
{
    Host &listening = host.emplace(describe_host().listen().value());
    host_is_set = true;
    host_is_set.notify_all();
    std::vector<std::jthread> emitting;
    std::jthread changing;
    const std::jthread commands([&] {
        for (std::string line; std::getline(std::cin, line);)
            queue.post([&, storm = Json::parse(line)["do"] == "storm"] {
                if (storm) {
                    emitting.emplace_back(emit_until_stopped);
                    emitting.emplace_back(emit_until_stopped);
                    changing = std::jthread(change_lists_until_stopped, std::ref(listening));
                }
                report("done");
            });
        queue.post(nullptr);
    });
    queue.run();

    // The other threads go on during the shutdown, and the emitting ones beyond the host's end.
    if (host)
        host->shutdown();
    changing = {};
    host.reset();
    if (held_work)
        held_work();
    for (const int count : teardowns)
        require(count == 1, "each subscription is torn down exactly once");
}
