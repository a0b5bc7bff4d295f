// The events of a host program, as docs/conformance.md defines them.
#pragma once

#include <tesseron/tesseron.hpp>

#include <cstdio>

inline void report(const char *kind, tesseron::Json details = tesseron::Json::object())
{
    details["event"] = kind;
    // One call, so that the lines of two threads cannot mix.
    std::fputs((details.dump() + "\n").c_str(), stdout);
    std::fflush(stdout);
}

inline tesseron::Json agent_json(const tesseron::AgentIdentity &agent)
{
    return {{"id", agent.id}, {"name", agent.name}};
}

inline void report_host_event(const tesseron::HostEvent &event)
{
    using Kind = tesseron::HostEvent::Kind;
    if (event.kind == Kind::Welcome && event.welcome) {
        tesseron::Json details = {{"sessionId", event.welcome->session_id}};
        if (event.welcome->claim_code)
            details["claimCode"] = *event.welcome->claim_code;
        report("welcome", details);
    } else if (event.kind == Kind::Claimed && event.claimed) {
        report("claimed", {{"agent", agent_json(event.claimed->agent)}});
    } else if (event.kind == Kind::HandshakeFailed && event.handshake_failure) {
        report("handshakeFailed", {{"code", event.handshake_failure->code()}});
    } else if (event.kind == Kind::Disconnected) {
        report("disconnected");
    }
}
