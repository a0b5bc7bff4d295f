// The host program of docs/conformance.md: it offers whatever a scenario describes.
#include "report.hpp"

#include <boost/asio/steady_timer.hpp>

#include <atomic>
#include <fstream>
#include <iostream>
#include <map>
#include <mutex>

namespace {

using namespace tesseron;
using Answer = boost::asio::awaitable<Result<Json>>;

std::atomic<bool> released = false;
std::mutex emitters_mutex;
std::multimap<std::string, ResourceEmitter> emitters;

Schema read_schema(const Json &json);

Schema read_type(const Json &json)
{
    const std::string type = json.value("type", "");
    if (type == "array")
        return schema::array(read_schema(json.value("items", Json::object())));
    if (type == "object") {
        const Json required = json.value("required", Json::array());
        const Json described = json.value("properties", Json::object());
        std::vector<schema::Property> properties;
        for (auto property = described.begin(); property != described.end(); ++property) {
            const bool needed = std::count(required.begin(), required.end(), property.key()) > 0;
            properties.push_back((needed ? schema::required : schema::optional)(
                property.key(), read_schema(*property)));
        }
        return schema::object(properties);
    }
    return type == "string"    ? schema::string()
           : type == "number"  ? schema::number()
           : type == "integer" ? schema::integer()
           : type == "boolean" ? schema::boolean()
                               : schema::any();
}

Schema read_schema(const Json &json)
{
    Schema result = read_type(json);
    if (json.contains("enum"))
        result.allowed_values(json["enum"].get<Json::array_t>());
    if (json.contains("minimum"))
        result.minimum(json["minimum"]);
    if (json.contains("maximum"))
        result.maximum(json["maximum"]);
    if (json.contains("minLength"))
        result.min_length(json["minLength"]);
    if (json.contains("maxLength"))
        result.max_length(json["maxLength"]);
    if (json.contains("minItems"))
        result.min_items(json["minItems"]);
    if (json.contains("maxItems"))
        result.max_items(json["maxItems"]);
    return result;
}

void send_progress_and_logs(const Json &script, const ActionContext &context)
{
    for (const Json &step : script.value("progress", Json::array())) {
        ProgressUpdate update;
        if (step.contains("percent"))
            update.percent(step["percent"]);
        if (step.contains("message"))
            update.message(step["message"]);
        if (step.contains("data"))
            update.data(step["data"]);
        context.progress(update);
    }
    for (const Json &step : script.value("logs", Json::array())) {
        const Json &level = step["level"];
        LogEntry entry = (level == "debug"  ? LogEntry::debug
                          : level == "info" ? LogEntry::info
                          : level == "warn" ? LogEntry::warn
                                            : LogEntry::error)(step["message"]);
        if (step.contains("meta"))
            entry.meta(step["meta"]);
        context.log(entry);
    }
}

Json describe_context(const ActionContext &context)
{
    const Capabilities &can = context.agent_capabilities();
    return {{"action", context.action_name()},
            {"invocationId", context.invocation_id()},
            {"agent", agent_json(context.agent())},
            {"capabilities",
             {{"streaming", can.streaming},
              {"subscriptions", can.subscriptions},
              {"sampling", can.sampling},
              {"elicitation", can.elicitation}}},
            {"route", context.route().value_or("")}};
}

Answer confirm(std::string question, ActionContext context)
{
    const auto confirmed = co_await context.confirm(std::move(question));
    if (!confirmed)
        co_return confirmed.error();
    co_return Json{{"confirmed", confirmed.value()}};
}

Answer elicit(Json script, ActionContext context)
{
    ElicitRequest request(script["question"].get<std::string>());
    if (script.contains("schema"))
        request.json_schema(script["schema"]);
    const auto value = co_await context.elicit(request);
    if (!value)
        co_return value.error();
    co_return Json{{"value", value.value().value_or(nullptr)}};
}

Answer sample(Json script, ActionContext context)
{
    SampleRequest request(script["prompt"].get<std::string>());
    if (script.contains("schema"))
        request.json_schema(script["schema"]);
    if (script.contains("maxTokens"))
        request.max_tokens(script["maxTokens"]);
    const auto content = co_await context.sample(request);
    if (!content)
        co_return content.error();
    co_return Json{{"content", content.value()}};
}

Answer handle(Json script, Json input, ActionContext context)
{
    const Json subject = {{"action", script["name"]}};
    report("called", subject);
    send_progress_and_logs(script, context);
    if (script.contains("throws"))
        throw std::runtime_error(script["throws"].get<std::string>());
    if (script.contains("fails")) {
        const ActionError error = ActionError::handler(script["fails"]["message"]);
        co_return script["fails"].contains("data") ? error.with_data(script["fails"]["data"])
                                                   : error;
    }
    if (script.value("blocksUntilCancelled", false)) {
        co_await context.wait_for_cancellation();
        if (context.cancelled() && context.stop_token().stop_requested())
            report("cancelled", subject);
    }
    while (script.value("blocksUntilReleased", false) && !released) {
        boost::asio::steady_timer pause(co_await boost::asio::this_coro::executor);
        pause.expires_after(std::chrono::milliseconds(2));
        co_await pause.async_wait(boost::asio::use_awaitable);
    }
    if (script.contains("confirms"))
        co_return co_await confirm(script["confirms"].get<std::string>(), context);
    if (script.contains("elicits"))
        co_return co_await elicit(script["elicits"], context);
    if (script.contains("samples"))
        co_return co_await sample(script["samples"], context);
    if (script.value("returnsContext", false))
        co_return describe_context(context);
    if (script.value("returnsInput", false))
        co_return input;
    co_return script["returns"];
}

/// Takes an ActionBuilder or an ActionDefinition.
template <class Definition>
decltype(auto) define_action(Definition definition, const Json &script)
{
    definition.description(script.value("description", ""));
    if (script.contains("inputSchema"))
        definition.input(read_schema(script["inputSchema"]));
    if (script.contains("timeoutMs"))
        definition.timeout(std::chrono::milliseconds(script["timeoutMs"].get<int>()));
    return definition.handler(std::bind_front(handle, script));
}

Subscription subscribe(const Json &script, const ResourceEmitter &emitter)
{
    const Json subject = {{"resource", script["name"]}};
    {
        const std::lock_guard lock(emitters_mutex);
        emitters.emplace(script["name"].get<std::string>(), emitter);
    }
    if (script.contains("emitsAtOnce"))
        emitter.emit(script["emitsAtOnce"]);
    report("subscribed", subject);
    return Subscription::with_teardown([subject] { report("teardown", subject); });
}

Answer read_resource(Json script)
{
    report("read", {{"resource", script["name"]}});
    if (script.contains("throws"))
        throw std::runtime_error(script["throws"].get<std::string>());
    co_return script["value"];
}

template <class Definition>
decltype(auto) define_resource(Definition definition, const Json &script)
{
    definition.description(script.value("description", ""));
    if (script.value("subscribable", false))
        definition.subscribe(std::bind_front(subscribe, script));
    return definition.reader(std::bind_front(read_resource, script));
}

std::string name_of(const Json &script) { return script.value("name", ""); }

void obey(Host &host, const Json &command)
{
    const Json &verb = command["do"];
    if (verb == "emit") {
        const std::lock_guard lock(emitters_mutex);
        for (const auto &[name, emitter] : emitters)
            if (command["resource"] == name)
                emitter.emit(command["value"]);
    } else if (verb == "release") {
        released = true;
    } else if (verb == "addAction") {
        const Json &script = command["action"];
        host.register_action(define_action(ActionDefinition(name_of(script)), script));
    } else if (verb == "addResource") {
        const Json &script = command["resource"];
        host.register_resource(define_resource(ResourceDefinition(name_of(script)), script));
    } else if (verb == "removeAction") {
        host.remove_action(name_of(command));
    } else if (verb == "removeResource") {
        host.remove_resource(name_of(command));
    } else {
        throw std::runtime_error("unknown command " + verb.dump());
    }
}

} // namespace

int main()
{
    const char *path = std::getenv("TESSERON_FIXTURE");
    const Json fixture = path ? Json::parse(std::ifstream(path)) : Json::object();

    HostBuilder builder = Host::builder();
    builder.application(fixture.value("appId", "conformance"), "Conformance")
        .options({.bind_address = fixture.value("bindAddress", HostOptions().bind_address)})
        .on_event(report_host_event);
    for (const Json &script : fixture.value("actions", Json::array()))
        define_action(builder.action(name_of(script)), script);
    for (const Json &script : fixture.value("resources", Json::array()))
        define_resource(builder.resource(name_of(script)), script);

    auto host = builder.listen();
    if (!host) {
        std::cerr << host.error().message() << '\n';
        report("listenFailed");
        return 1;
    }
    for (std::string line; std::getline(std::cin, line);) {
        obey(host.value(), Json::parse(line));
        report("done");
    }
    return host.value().shutdown() ? 0 : 1;
}
