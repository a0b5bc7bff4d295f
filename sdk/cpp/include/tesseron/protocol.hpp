// What the two sides tell each other about themselves.
#pragma once

#include <tesseron/error.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace tesseron {

struct ApplicationDescriptor {
    /// Matches `^[a-z][a-z0-9_]*$`, and prefixes the names of the agent's tools.
    std::string id{};
    std::string name{};
    std::optional<std::string> description{};
    std::string origin = "unknown";
    std::optional<std::string> version{};
    std::optional<std::string> icon_url{};
};

struct Capabilities {
    bool streaming = false;
    bool subscriptions = false;
    bool sampling = false;
    bool elicitation = false;
};

struct AgentIdentity {
    std::string id{};
    std::string name{};
};

struct WelcomeResult {
    std::string session_id{};
    std::string protocol_version{};
    Capabilities capabilities{};
    AgentIdentity agent{};
    /// What to show the user. Absent after a resume and after the claim.
    std::optional<std::string> claim_code{};
    std::optional<std::string> resume_token{};
};

struct ClaimedParams {
    AgentIdentity agent{};
    /// Unix milliseconds.
    std::int64_t claimed_at = 0;
    std::optional<Capabilities> agent_capabilities{};
};

/// A connection yields HandshakeFailed, or Welcome and later Disconnected. The host keeps
/// listening either way.
struct HostEvent {
    enum class Kind { Welcome, Claimed, HandshakeFailed, Disconnected };

    Kind kind = Kind::Disconnected;
    std::optional<WelcomeResult> welcome{};
    std::optional<ClaimedParams> claimed{};
    std::optional<ProtocolError> handshake_failure{};
};

} // namespace tesseron
