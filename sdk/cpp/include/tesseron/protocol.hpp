// What the two sides tell each other about themselves.
#pragma once

#include <tesseron/error.hpp>
#include <tesseron/json.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tesseron {

inline constexpr std::string_view kProtocolVersion = "1.2.0";

/// Whether listen() would accept the id.
bool is_valid_application_id(std::string_view id) noexcept;

enum class LogLevel { Debug, Info, Warn, Error };

/// The level as a `log` notification spells it.
std::string_view name_of(LogLevel level) noexcept;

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

    /// What every host of this library offers a gateway.
    static constexpr Capabilities implemented() noexcept
    {
        return {.streaming = true, .subscriptions = true, .sampling = true, .elicitation = true};
    }
    static constexpr Capabilities none() noexcept { return {}; }

    Json to_json() const;
    bool operator==(const Capabilities &) const = default;
};

/// What a gateway is told about an action.
struct ActionDescriptor {
    std::string name{};
    std::string description{};
    Json input_schema = Json::object();
    std::optional<Json> output_schema{};
    std::optional<std::uint64_t> timeout_milliseconds{};

    Json to_json() const;
};

/// What a gateway is told about a resource.
struct ResourceDescriptor {
    std::string name{};
    std::string description{};
    bool subscribable = false;

    Json to_json() const;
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
