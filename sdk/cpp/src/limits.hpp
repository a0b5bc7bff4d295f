// Every limit of the library. docs/cpp.md states them.
#pragma once

#include <chrono>
#include <cstddef>

namespace tesseron::detail::limits {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;

inline constexpr std::size_t message_bytes = 16 * mebibyte;
/// Copying and printing JSON recurse, and the host's thread has an ordinary stack.
inline constexpr std::size_t nesting = 256;
inline constexpr std::size_t reported_issues = 100;

/// With this much unsent, a newer update or progress report replaces the last one that waits.
inline constexpr std::size_t merge_frames = 1024;
/// Likewise, and log entries are dropped.
inline constexpr std::size_t congested_bytes = 16 * mebibyte;
/// With this much unsent, the gateway has stopped reading.
inline constexpr std::size_t backlog_bytes = 256 * mebibyte;

inline constexpr std::size_t waiting_connections = 64;
inline constexpr std::chrono::seconds handshake{30};
inline constexpr std::chrono::seconds closing{1};

} // namespace tesseron::detail::limits
