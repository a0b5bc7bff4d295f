#include "manifest.hpp"

#include "wire.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <random>
#include <system_error>

namespace tesseron::detail::manifest {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_errno(const std::string &step)
{
    throw std::system_error(errno, std::generic_category(), step);
}

/// Directories that exist keep their mode: they may be the user's own choice.
void make_private_directories(const fs::path &directory)
{
    if (fs::is_directory(directory))
        return;
    make_private_directories(directory.parent_path());
    if (::mkdir(directory.c_str(), S_IRWXU) != 0 && errno != EEXIST)
        throw_errno("creating " + directory.string());
}

void write_private_file(const fs::path &path, std::string_view text)
{
    const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        throw_errno("creating the file");
    int failure = 0;
    while (!text.empty() && failure == 0) {
        const ssize_t written = ::write(file, text.data(), text.size());
        if (written >= 0)
            text.remove_prefix(static_cast<std::size_t>(written));
        else if (errno != EINTR)
            failure = errno;
    }
    if (::close(file) != 0 && failure == 0)
        failure = errno;
    if (failure != 0)
        throw std::system_error(failure, std::generic_category(), "writing the file");
}

std::string new_instance_id()
{
    std::random_device random;
    std::string id = "inst-";
    for (int digit = 0; digit < 24; ++digit)
        id += "0123456789abcdef"[random() % 16];
    return id;
}

} // namespace

Result<fs::path, HostError> directory_for(const ManifestPublication &publication)
{
    fs::path directory;
    if (const auto &custom = publication.custom_directory())
        directory = *custom;
    else if (const char *home = std::getenv("HOME"); home && *home)
        directory = fs::path(home) / ".tesseron" / "instances";
    else
        return HostError(HostError::Kind::HomeDirectoryUnknown,
                         "HOME is not set: set it, or name a directory in HostOptions::manifest");
    // The application may change its working directory before shutdown.
    std::error_code error;
    fs::path absolute = fs::absolute(directory, error);
    if (error)
        return HostError(HostError::Kind::Manifest, "Cannot resolve the manifest directory \"" +
                                                        directory.string() +
                                                        "\": " + error.message());
    return absolute;
}

Result<fs::path, HostError> publish(const fs::path &directory, const std::string &app_name,
                                    const std::string &url)
{
    const std::string id = new_instance_id();
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    const Json contents = {
        {"version", 2},
        {"instanceId", id},
        {"appName", app_name},
        {"addedAt", std::chrono::duration_cast<std::chrono::milliseconds>(now).count()},
        {"pid", ::getpid()},
        {"transport", {{"kind", "ws"}, {"url", url}}},
    };
    const fs::path temporary = directory / (id + ".tmp");
    fs::path path = directory / (id + ".json");
    try {
        make_private_directories(directory);
        write_private_file(temporary, wire::dump(contents) + "\n");
        fs::rename(temporary, path);
    } catch (const std::system_error &error) {
        ::unlink(temporary.c_str());
        return HostError(HostError::Kind::Manifest,
                         "Cannot write a manifest in " + directory.string() + ": " + error.what());
    }
    return path;
}

Result<void, HostError> withdraw(const fs::path &path)
{
    std::error_code error;
    fs::remove(path, error);
    if (error)
        return HostError(HostError::Kind::Manifest,
                         "Cannot remove " + path.string() + ": " + error.message());
    return Result<void, HostError>::success();
}

} // namespace tesseron::detail::manifest
