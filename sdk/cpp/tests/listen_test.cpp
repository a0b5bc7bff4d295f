#include <tesseron/tesseron.hpp>

#include <gtest/gtest.h>

#include <fcntl.h>

#include <fstream>

namespace tesseron {
namespace {

namespace fs = std::filesystem;
using Kind = HostError::Kind;

boost::asio::awaitable<Result<Json>> null_answer() { co_return nullptr; }

std::vector<int> open_descriptors()
{
    std::vector<int> open;
    for (int descriptor = 0; descriptor < 256; ++descriptor)
        if (::fcntl(descriptor, F_GETFD) != -1)
            open.push_back(descriptor);
    return open;
}

class Listen : public testing::Test {
protected:
    void SetUp() override
    {
        std::string pattern = testing::TempDir() + "home-XXXXXX";
        ASSERT_NE(::mkdtemp(pattern.data()), nullptr);
        home = pattern;
        ::setenv("HOME", home.c_str(), 1);
    }

    void TearDown() override { fs::remove_all(home); }

    static HostBuilder app(HostOptions options = {})
    {
        return Host::builder().application("app", "An app").options(std::move(options));
    }

    void expect_refusal(const HostBuilder &builder, Kind kind, const std::string &mentioned)
    {
        const std::vector<int> before = open_descriptors();
        const auto host = builder.listen();
        ASSERT_FALSE(host) << mentioned;
        EXPECT_EQ(host.error().kind(), kind) << host.error().message();
        EXPECT_NE(host.error().message().find(mentioned), std::string::npos)
            << host.error().message();
        EXPECT_EQ(open_descriptors(), before);
        EXPECT_FALSE(fs::exists(home / ".tesseron"));
    }

    fs::path home;
};

TEST_F(Listen, RefusesAllButLoopback)
{
    for (const char *address : {"0.0.0.0", "::", "192.0.2.1", "128.0.0.1", "::ffff:127.0.0.1",
                                "localhost", "127.0.0.1.example", ""})
        expect_refusal(app({.bind_address = address}), Kind::NonLoopbackBindAddress, address);
}

TEST_F(Listen, RefusesBadDescriptions)
{
    expect_refusal(Host::builder(), Kind::MissingApplication, "application(");
    for (const char *id : {"", "App", "1st", "my-app", "tesseron", "mcp", "system"})
        expect_refusal(app().application(id, "Name"), Kind::InvalidApplicationId, id);

    const auto handler = [](const Json &, const ActionContext &) { return null_answer(); };
    expect_refusal(app().action("twice").handler(handler).action("twice").handler(handler),
                   Kind::DuplicateName, "twice");
    expect_refusal(app().resource("both").reader(null_answer).resource("both").reader(null_answer),
                   Kind::DuplicateName, "both");
}

TEST_F(Listen, ReportsATakenPortAndFreesItAtShutdown)
{
    const ManifestPublication none = ManifestPublication::disabled();
    Host first = app({.manifest = none}).listen().value();
    EXPECT_FALSE(first.instance_manifest_path());
    const std::string port = first.local_address().substr(first.local_address().find(':') + 1);
    EXPECT_EQ(first.url(), "ws://127.0.0.1:" + port + "/");

    const auto number = static_cast<std::uint16_t>(std::stoi(port));
    expect_refusal(app({.port = number}), Kind::Listen, port);
    first.shutdown();
    EXPECT_EQ(app({.port = number, .manifest = none}).listen().value().url(), first.url());
}

TEST_F(Listen, ReportsWhereAManifestCannotGo)
{
    std::ofstream(home / "file") << "in the way";
    expect_refusal(app({.manifest = ManifestPublication::directory(home / "file" / "below")}),
                   Kind::Manifest, "below");
    ::unsetenv("HOME");
    expect_refusal(app(), Kind::HomeDirectoryUnknown, "HOME");
}

TEST_F(Listen, KeepsAPrivateManifestOnlyWhileListening)
{
    const fs::path directory = home / "a" / "b";
    const HostBuilder builder = app({.manifest = ManifestPublication::directory(directory / "")});
    const std::vector<int> before = open_descriptors();
    {
        Host host = builder.listen().value();
        const fs::path first = host.instance_manifest_path().value_or("");
        EXPECT_EQ(Json::parse(std::ifstream(first))["transport"]["url"], host.url());
        EXPECT_EQ(fs::status(first).permissions(), fs::perms::owner_read | fs::perms::owner_write);
        EXPECT_EQ(fs::status(directory).permissions(), fs::perms::owner_all);
        EXPECT_EQ(fs::status(home / "a").permissions(), fs::perms::owner_all);

        host = builder.listen().value();
        EXPECT_FALSE(fs::exists(first));
        EXPECT_FALSE(fs::is_empty(directory));
    }
    EXPECT_TRUE(fs::is_empty(directory));
    EXPECT_EQ(open_descriptors(), before);
}

TEST_F(Listen, LeavesNoDescriptorToChildProcesses)
{
    const std::vector<int> before = open_descriptors();
    const Host host = app().listen().value();
    const std::vector<int> now = open_descriptors();
    ASSERT_GT(now.size(), before.size());
    for (const int descriptor : now)
        EXPECT_TRUE(std::count(before.begin(), before.end(), descriptor) > 0 ||
                    (::fcntl(descriptor, F_GETFD) & FD_CLOEXEC) != 0);
}

TEST_F(Listen, StaysUsableAfterShutdown)
{
    Host host = app().resource("r").reader(null_answer).listen().value();
    EXPECT_FALSE(host.welcome());
    EXPECT_TRUE(host.shutdown());
    EXPECT_TRUE(host.shutdown());
    EXPECT_TRUE(host.remove_resource("r"));
    EXPECT_FALSE(host.remove_resource("r"));
    EXPECT_FALSE(host.remove_action("r"));
}

} // namespace
} // namespace tesseron
