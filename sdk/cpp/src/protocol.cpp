#include <tesseron/protocol.hpp>

#include <algorithm>

namespace tesseron {

bool is_valid_application_id(std::string_view id) noexcept
{
    const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
    const auto fits = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '_'; };
    const bool reserved = id == "tesseron" || id == "mcp" || id == "system";
    return !reserved && !id.empty() && is_letter(id.front()) &&
           std::all_of(id.begin(), id.end(), fits);
}

std::string_view name_of(LogLevel level) noexcept
{
    switch (level) {
    case LogLevel::Debug:
        return "debug";
    case LogLevel::Info:
        return "info";
    case LogLevel::Warn:
        return "warn";
    case LogLevel::Error:
        break;
    }
    return "error";
}

Json Capabilities::to_json() const
{
    return {{"streaming", streaming},
            {"subscriptions", subscriptions},
            {"sampling", sampling},
            {"elicitation", elicitation}};
}

Json ActionDescriptor::to_json() const
{
    // Some MCP clients reject the whole tool list over one schema without a type.
    Json input = input_schema.is_object() ? input_schema : Json::object();
    input.emplace("type", "object");

    Json fields = {{"name", name}, {"description", description}, {"inputSchema", std::move(input)}};
    if (timeout_milliseconds)
        fields["timeoutMs"] = *timeout_milliseconds;
    if (output_schema)
        fields["outputSchema"] = *output_schema;
    return fields;
}

Json ResourceDescriptor::to_json() const
{
    return {{"name", name}, {"description", description}, {"subscribable", subscribable}};
}

} // namespace tesseron
