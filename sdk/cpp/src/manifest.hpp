// The file through which gateways find a host.
#pragma once

#include <tesseron/error.hpp>
#include <tesseron/options.hpp>
#include <tesseron/result.hpp>

#include <filesystem>
#include <string>

namespace tesseron::detail::manifest {

Result<std::filesystem::path, HostError> directory_for(const ManifestPublication &publication);
/// Writes a file that only this user can read, and that appears whole or not at all.
Result<std::filesystem::path, HostError> publish(const std::filesystem::path &directory,
                                                 const std::string &app_name,
                                                 const std::string &url);
Result<void, HostError> withdraw(const std::filesystem::path &path);

} // namespace tesseron::detail::manifest
