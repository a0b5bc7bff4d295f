#include "catalog.hpp"

namespace tesseron::detail {

Json describe(const Action &action)
{
    // Some MCP clients reject the whole tool list over one schema without a type.
    Json input = action.input_schema.is_object() ? action.input_schema : Json::object();
    input.emplace("type", "object");

    Json description = {{"name", action.name},
                        {"description", action.description},
                        {"inputSchema", std::move(input)},
                        {"timeoutMs", action.timeout.count()}};
    if (action.output_schema)
        description["outputSchema"] = *action.output_schema;
    return description;
}

Json describe(const Resource &resource)
{
    return {{"name", resource.name},
            {"description", resource.description},
            {"subscribable", static_cast<bool>(resource.subscriber)}};
}

} // namespace tesseron::detail
