#include "handshake.hpp"

#include "wire.hpp"

namespace tesseron::detail::handshake {
namespace {

Capabilities read_capabilities(const Json &flags)
{
    const auto has = [&](const char *name) { return wire::member(flags, name) == true; };
    return {has("streaming"), has("subscriptions"), has("sampling"), has("elicitation")};
}

AgentIdentity read_agent(const Json &agent)
{
    return {wire::string_member(agent, "id").value_or("pending"),
            wire::string_member(agent, "name").value_or("Awaiting agent")};
}

std::string_view major_of(std::string_view text) { return text.substr(0, text.find('.')); }

} // namespace

Json hello(const ApplicationDescriptor &application, Json actions, Json resources)
{
    Json params;
    params["protocolVersion"] = version;
    Json &app = params["app"];
    app["id"] = application.id;
    app["name"] = application.name;
    app["origin"] = application.origin;
    if (application.description)
        app["description"] = *application.description;
    if (application.version)
        app["version"] = *application.version;
    if (application.icon_url)
        app["iconUrl"] = *application.icon_url;
    params["actions"] = std::move(actions);
    params["resources"] = std::move(resources);
    params["capabilities"] = Capabilities::implemented().to_json();
    return params;
}

Result<WelcomeResult, ProtocolError> read_welcome(const Json &result)
{
    const auto session_id = wire::string_member(result, "sessionId");
    const auto their_version = wire::string_member(result, "protocolVersion");
    if (their_version && major_of(*their_version) != major_of(version))
        return ProtocolError(TesseronErrorCode::ProtocolMismatch,
                             "The gateway speaks protocol " + *their_version + ", and this host " +
                                 std::string(version));
    if (!session_id || !their_version)
        return ProtocolError(TesseronErrorCode::InvalidRequest,
                             "The gateway's Welcome lacks sessionId or protocolVersion");
    return WelcomeResult{*session_id,
                         *their_version,
                         read_capabilities(wire::member(result, "capabilities")),
                         read_agent(wire::member(result, "agent")),
                         wire::string_member(result, "claimCode"),
                         wire::string_member(result, "resumeToken")};
}

bool same_minor_version(std::string_view other)
{
    return other.starts_with(version.substr(0, version.rfind('.') + 1));
}

std::optional<ClaimedParams> read_claimed(const Json &params)
{
    const Json &agent = wire::member(params, "agent");
    if (!agent.is_object())
        return std::nullopt;
    ClaimedParams claimed{.agent = read_agent(agent)};
    if (const Json &time = wire::member(params, "claimedAt"); time.is_number_integer())
        claimed.claimed_at = time.get<std::int64_t>();
    if (const Json &flags = wire::member(params, "agentCapabilities"); flags.is_object())
        claimed.agent_capabilities = read_capabilities(flags);
    return claimed;
}

} // namespace tesseron::detail::handshake
