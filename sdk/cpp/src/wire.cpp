#include "wire.hpp"

#include "limits.hpp"

#include <cmath>
#include <cstdint>

namespace tesseron::detail::wire {
namespace {

/// Empties the arrays and objects that lie too deep, so that the rest, with the id that the
/// refusal needs, costs no more to parse than its size. Returns nothing if there are none.
std::optional<std::string> without_deep_values(std::string_view text)
{
    std::optional<std::string> shallow;
    std::size_t depth = 0;
    bool in_string = false;
    bool escaped = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        const std::size_t depth_before = depth;
        if (in_string) {
            in_string = escaped || c != '"';
            escaped = !escaped && c == '\\';
        } else if (c == '"') {
            in_string = true;
        } else if (c == '[' || c == '{') {
            ++depth;
        } else if ((c == ']' || c == '}') && depth > 0) {
            --depth;
        }
        if (depth > limits::nesting && !shallow)
            shallow.emplace(text.substr(0, at));
        if (shallow && std::min(depth, depth_before) <= limits::nesting)
            shallow->push_back(c);
    }
    return shallow;
}

ProtocolError read_error(const Json &error)
{
    const Json &code = member(error, "code");
    std::optional<Json> data;
    if (error.contains("data"))
        data.emplace(error["data"]);
    return {code.is_number_integer() ? code.get<int>()
                                     : static_cast<int>(TesseronErrorCode::InternalError),
            string_member(error, "message").value_or("The gateway gave no reason"),
            std::move(data)};
}

Json envelope(const char *key, Json value)
{
    Json message;
    message["jsonrpc"] = "2.0";
    message[key] = std::move(value);
    return message;
}

} // namespace

Message decode(std::string_view text)
{
    using Kind = Message::Kind;
    Message message;
    const std::optional<std::string> shallow = without_deep_values(text);
    Json json = Json::parse(shallow ? std::string_view(*shallow) : text, nullptr, false);
    if (!json.is_object())
        return message;

    const Json &id = member(json, "id");
    const bool has_id = id.is_string() || id.is_number();
    if (has_id)
        message.id = id;
    if (member(json, "jsonrpc") != "2.0")
        message.error.emplace(TesseronErrorCode::InvalidRequest, "jsonrpc must be \"2.0\"");
    if (shallow)
        message.error.emplace(TesseronErrorCode::InvalidRequest,
                              "The message is nested more than " + std::to_string(limits::nesting) +
                                  " deep");

    // JavaScript leaves out a result that is undefined, so a bare id is a response too.
    if (!json.contains("method") && !json.contains("params")) {
        message.kind = Kind::Response;
        message.body = std::move(json["result"]);
        if (!message.error && !json["error"].is_null())
            message.error = read_error(json["error"]);
        return message;
    }
    if (std::optional<std::string> method = string_member(json, "method"))
        message.method = std::move(*method);
    else
        message.error.emplace(TesseronErrorCode::InvalidRequest, "method must be a string");
    if (message.error)
        message.kind = has_id ? Kind::Invalid : Kind::Unreadable;
    else
        message.kind = has_id ? Kind::Request : Kind::Notification;
    message.body = std::move(json["params"]);
    return message;
}

std::optional<Json> parse(std::string_view text)
{
    if (without_deep_values(text))
        return std::nullopt;
    Json json = Json::parse(text, nullptr, false);
    if (json.is_discarded())
        return std::nullopt;
    return std::optional<Json>(std::in_place, std::move(json));
}

std::string request(const Json &id, const char *method, Json params)
{
    Json message = envelope("params", std::move(params));
    message["id"] = id;
    message["method"] = method;
    return dump(message);
}

std::string notification(const char *method, Json params)
{
    Json message = envelope("params", std::move(params));
    message["method"] = method;
    return dump(message);
}

std::string result(const Json &id, Json value)
{
    Json message = envelope("result", std::move(value));
    message["id"] = id;
    return dump(message);
}

std::string error(const Json &id, const ProtocolError &error)
{
    Json message = envelope("error", {{"code", error.code()}, {"message", error.message()}});
    if (const std::optional<Json> &data = error.data())
        message["error"]["data"] = *data;
    message["id"] = id;
    return dump(message);
}

const Json &member(const Json &value, const char *key)
{
    // Never destroyed, since a host in a static variable may outlive it.
    static const Json *const null = new Json;
    const auto found = value.find(key);
    return found == value.end() ? *null : *found;
}

std::optional<std::string> string_member(const Json &value, const char *key)
{
    const Json &found = member(value, key);
    if (!found.is_string())
        return std::nullopt;
    return found.get<std::string>();
}

Json number(double value)
{
    if (std::trunc(value) == value && std::abs(value) < 0x1p63)
        return static_cast<std::int64_t>(value);
    return value;
}

std::string dump(const Json &value)
{
    // A std::string may hold any bytes, and a text frame only UTF-8.
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace tesseron::detail::wire
