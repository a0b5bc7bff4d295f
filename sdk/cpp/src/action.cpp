#include <tesseron/action.hpp>

namespace tesseron {

ActionDefinition::ActionDefinition(std::string name) { action_.name = std::move(name); }

ActionDefinition &ActionDefinition::description(std::string text)
{
    action_.description = std::move(text);
    return *this;
}

ActionDefinition &ActionDefinition::input(Schema schema)
{
    Json published = schema.to_json();
    return input_schema(std::move(published), [schema = std::move(schema)](const Json &input) {
        return schema.validate(input);
    });
}

ActionDefinition &ActionDefinition::input_schema(Json schema, InputValidator validator)
{
    action_.input_schema = std::move(schema);
    action_.validator = std::move(validator);
    return *this;
}

ActionDefinition &ActionDefinition::output_schema(Json schema)
{
    action_.output_schema.emplace(std::move(schema));
    return *this;
}

ActionDefinition &ActionDefinition::timeout(std::chrono::milliseconds limit)
{
    // Peers keep it in a 32-bit timer, and a clock's nanoseconds would overflow.
    constexpr std::chrono::milliseconds longest = std::chrono::days(24);
    action_.timeout = std::clamp(limit, std::chrono::milliseconds(1), longest);
    return *this;
}

Action ActionDefinition::handler(ActionHandler handler) const
{
    Action action = action_;
    action.handler = std::move(handler);
    return action;
}

} // namespace tesseron
