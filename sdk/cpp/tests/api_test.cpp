// Every name of Tesseron's C++ API, with its type. Programs written for that API depend on them,
// so a change that breaks this file breaks those programs.
#include <tesseron/tesseron.hpp>

#include <gtest/gtest.h>

#include <concepts>

#ifdef BOOST_BEAST_DECL
#error "A public header includes Beast"
#endif

namespace tesseron {
namespace {

using boost::asio::awaitable;
using std::convertible_to;
using std::optional;
using std::same_as;
using std::string;

template <class T>
concept MoveOnly = std::movable<T> && !std::copyable<T>;

/// Holds for a T and for any reference to one.
template <class Actual, class T>
concept Is = same_as<std::remove_cvref_t<Actual>, T>;

static_assert(same_as<Json, nlohmann::json>);
static_assert(MoveOnly<Host> && MoveOnly<Subscription>);
static_assert(std::copyable<ActionContext> && std::copyable<ResourceEmitter>);
static_assert(same_as<Result<int>, Result<int, ActionError>>);
static_assert(same_as<ActionHandler, std::function<awaitable<Result<Json>>(Json, ActionContext)>>);
static_assert(same_as<ResourceReader, std::function<awaitable<Result<Json>>()>>);
static_assert(same_as<ResourceSubscriber, std::function<Subscription(ResourceEmitter)>>);
static_assert(same_as<InputValidator, std::function<std::vector<ValidationIssue>(const Json &)>>);

static_assert(requires(HostBuilder builder, ActionHandler handler, ResourceReader reader) {
    { builder.action("a") } -> Is<ActionBuilder>;
    { builder.action("a").handler(handler) } -> Is<HostBuilder>;
    { builder.resource("r") } -> Is<ResourceBuilder>;
    { builder.resource("r").reader(reader) } -> Is<HostBuilder>;
    { std::move(builder).listen() } -> Is<Result<Host, HostError>>;
    { ActionDefinition("a").handler(handler) } -> Is<Action>;
    { ResourceDefinition("r").reader(reader) } -> Is<Resource>;
});

static_assert(requires(const Host host, const HostEvent event, const WelcomeResult welcome) {
    { host.url() } -> Is<string>;
    { host.local_address() } -> Is<string>;
    { host.instance_manifest_path() } -> Is<optional<std::filesystem::path>>;
    { host.welcome() } -> Is<optional<WelcomeResult>>;
    event.kind == HostEvent::Kind::Welcome || event.kind == HostEvent::Kind::Claimed;
    event.kind == HostEvent::Kind::HandshakeFailed || event.kind == HostEvent::Kind::Disconnected;
    { event.welcome } -> Is<optional<WelcomeResult>>;
    { event.claimed->agent.name } -> Is<string>;
    { event.handshake_failure } -> Is<optional<ProtocolError>>;
    { welcome.session_id } -> Is<string>;
    { welcome.protocol_version } -> Is<string>;
    { welcome.capabilities.streaming &&welcome.capabilities.subscriptions } -> Is<bool>;
    { welcome.agent.id } -> Is<string>;
    { welcome.claim_code } -> Is<optional<string>>;
    { welcome.resume_token } -> Is<optional<string>>;
});

static_assert(requires(const ActionContext context, Json json, std::function<void()> work) {
    { context.action_name() } -> Is<string>;
    { context.invocation_id() } -> Is<string>;
    { context.agent().name } -> Is<string>;
    { context.agent_capabilities().sampling } -> Is<bool>;
    { context.agent_capabilities().elicitation } -> Is<bool>;
    { context.origin() } -> Is<string>;
    { context.route() } -> Is<optional<string>>;
    { context.stop_token() } -> Is<std::stop_token>;
    { context.cancelled() } -> Is<bool>;
    context.progress(ProgressUpdate().message("m").percent(1).data(json));
    context.log(LogEntry::debug("m").meta(json));
    context.log(LogEntry::info("m"));
    context.log(LogEntry::warn("m"));
    context.log(LogEntry::error("m"));
    {
        context.sample(SampleRequest("p").json_schema(json).max_tokens(1))
    } -> Is<awaitable<Result<Json>>>;
    { context.confirm("q") } -> Is<awaitable<Result<bool>>>;
    {
        context.elicit(ElicitRequest("q").json_schema(json))
    } -> Is<awaitable<Result<optional<Json>>>>;
    { context.wait_for_cancellation() } -> Is<awaitable<void>>;
    { context.on_application_thread(work) } -> Is<awaitable<void>>;
});

static_assert(requires(const ResourceEmitter emitter, Json json, std::function<void()> teardown) {
    emitter.emit(json);
    { emitter.subscription_id() } -> Is<string>;
    { Subscription::with_teardown(teardown) } -> Is<Subscription>;
    Subscription::without_teardown().stop();
});

static_assert(requires(const ActionError action, const ProtocolError protocol, const HostError host,
                       std::runtime_error thrown) {
    { ActionError::handler("m").with_data(Json()) } -> convertible_to<Result<Json>>;
    { ActionError::protocol(TesseronErrorCode::Timeout, "m") } -> Is<ActionError>;
    { ActionError::internal(thrown) } -> Is<ActionError>;
    { ActionError::internal(std::current_exception()) } -> Is<ActionError>;
    { action.code() } -> Is<TesseronErrorCode>;
    { action.message() } -> Is<string>;
    { action.data() } -> Is<optional<Json>>;
    { protocol.code() } -> Is<int>;
    { protocol.named_code() } -> Is<optional<TesseronErrorCode>>;
    { protocol.message() } -> Is<string>;
    { protocol.data() } -> Is<optional<Json>>;
    { host.message() } -> Is<string>;
    { host.kind() } -> Is<HostError::Kind>;
});
static_assert(!convertible_to<Result<Json>, bool> && std::constructible_from<bool, Result<Json>>);

TEST(Api, HasTheDefaults)
{
    EXPECT_EQ(ApplicationDescriptor().origin, "unknown");
    const HostOptions options;
    EXPECT_EQ(options.bind_address, "127.0.0.1");
    EXPECT_EQ(options.port, 0);
    EXPECT_FALSE(options.application_dispatcher);
}

// Json converts itself to almost anything, and so competes with std::optional's constructors.
TEST(Api, TakesJsonAsOptionalData)
{
    const Json data = {{"kind", "busy"}};
    const auto code = TesseronErrorCode::Unauthorized;
    EXPECT_EQ(ActionError::protocol(code, "m", data).data().value_or(0), data);
    EXPECT_EQ(ActionError::protocol(code, "m", Json{{"kind", "busy"}}).data().value_or(0), data);
    EXPECT_TRUE(ActionError::protocol(code, "m", Json()).data());
    EXPECT_FALSE(ActionError::protocol(code, "m", std::nullopt).data());

    const Result<optional<Json>> accepted = data;
    EXPECT_EQ(accepted.value().value_or(0), data);
    const Result<optional<Json>> declined = std::nullopt;
    EXPECT_FALSE(declined.value());
}

TEST(Api, ChainsFromBuilderToHost)
{
    const auto handler = [](Json input, ActionContext) -> awaitable<Result<Json>> {
        co_return input;
    };
    const auto reader = []() -> awaitable<Result<Json>> { co_return ActionError::handler("m"); };
    const auto subscriber = [](ResourceEmitter) { return Subscription::without_teardown(); };
    const auto validator = [](const Json &) {
        return std::vector<ValidationIssue>{{.message = "m", .path = {"key"}}};
    };
    const Json any_object = {{"type", "object"}};

    auto listening =
        Host::builder()
            .application("replaced", "Replaced")
            .application_descriptor({.id = "app",
                                     .name = "App",
                                     .description = "d",
                                     .origin = "o",
                                     .version = "1",
                                     .icon_url = "u"})
            .options({.bind_address = "127.0.0.2",
                      .port = 0,
                      .manifest = ManifestPublication::disabled(),
                      .application_dispatcher = [](std::function<void()> work) { work(); }})
            .on_event([](const HostEvent &) {})
            .action("typed")
            .description("d")
            .input(schema::object({schema::optional("flag", schema::boolean())}))
            .output_schema(any_object)
            .timeout(std::chrono::seconds(5))
            .handler(handler)
            .action("raw")
            .input_schema(any_object, validator)
            .handler(handler)
            .resource("built")
            .description("d")
            .subscribe(subscriber)
            .reader(reader)
            .listen();
    ASSERT_TRUE(listening.ok()) << listening.error().message();
    Host host = std::move(listening).value();
    EXPECT_TRUE(host.url().starts_with("ws://127.0.0.2:"));

    host.register_action(ActionDefinition("late")
                             .description("d")
                             .input(schema::any())
                             .input_schema(any_object, validator)
                             .output_schema(any_object)
                             .timeout(std::chrono::milliseconds(5))
                             .handler(handler));
    host.register_resource(
        ResourceDefinition("late").description("d").subscribe(subscriber).reader(reader));
    for (const string name : {"typed", "raw", "late"})
        EXPECT_TRUE(host.remove_action(name)) << name;
    for (const char *name : {"built", "late"})
        EXPECT_TRUE(host.remove_resource(name)) << name;
}

} // namespace
} // namespace tesseron
