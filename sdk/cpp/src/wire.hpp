// JSON-RPC 2.0 as text, and tolerant reading of what a gateway sends.
#pragma once

#include <tesseron/error.hpp>
#include <tesseron/result.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace tesseron::detail::wire {

using Reply = Result<Json, ProtocolError>;

struct Message {
    enum class Kind { Request, Notification, Response, Invalid, Unreadable };

    Kind kind = Kind::Unreadable;
    Json id{};
    std::string method{};
    /// The params, or a response's result.
    Json body{};
    /// A response's error, or what is wrong with an invalid request.
    std::optional<ProtocolError> error{};
};

Message decode(std::string_view text);
/// Empty if the text is no JSON or is nested too deep.
std::optional<Json> parse(std::string_view text);

std::string request(const Json &id, const char *method, Json params);
std::string notification(const char *method, Json params);
std::string result(const Json &id, Json value);
std::string error(const Json &id, const ProtocolError &error);

/// Null if the key is missing or the value is no object.
const Json &member(const Json &value, const char *key);
std::optional<std::string> string_member(const Json &value, const char *key);
/// Writes a whole number without a fraction, which strict readers insist on.
Json number(double value);
std::string dump(const Json &value);

} // namespace tesseron::detail::wire
