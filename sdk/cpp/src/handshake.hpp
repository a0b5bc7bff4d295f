// The messages with which a session begins.
#pragma once

#include <tesseron/protocol.hpp>
#include <tesseron/result.hpp>

#include <string_view>

namespace tesseron::detail::handshake {

inline constexpr std::string_view version = kProtocolVersion;

Json hello(const ApplicationDescriptor &application, Json actions, Json resources);
/// Fails for a malformed Welcome and for another major version.
Result<WelcomeResult, ProtocolError> read_welcome(const Json &result);
bool same_minor_version(std::string_view other);
std::optional<ClaimedParams> read_claimed(const Json &params);

} // namespace tesseron::detail::handshake
