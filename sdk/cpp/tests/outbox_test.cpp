#include "../src/outbox.hpp"

#include "../src/limits.hpp"

#include <gtest/gtest.h>

namespace tesseron::detail {
namespace {

std::vector<std::string> drain(Outbox &outbox)
{
    std::vector<std::string> frames;
    while (std::optional<std::string> frame = outbox.take())
        frames.push_back(std::move(*frame));
    return frames;
}

TEST(Outbox, KeepsTheNewestOfEachSeriesForASlowReader)
{
    Outbox outbox([] {});
    Outbox::Series first, second;
    for (int round = 0; round < 2; ++round) {
        for (std::size_t count = 1; count <= 5000; ++count) {
            outbox.send_newest("a" + std::to_string(count), first);
            outbox.send_newest("b" + std::to_string(count), second);
        }
        outbox.send("answer");
        const std::vector<std::string> frames = drain(outbox);
        ASSERT_EQ(frames.size(), limits::merge_frames + 1);
        EXPECT_EQ(frames[2], "a2");
        EXPECT_EQ(std::vector(frames.end() - 3, frames.end()),
                  (std::vector<std::string>{"a5000", "b5000", "answer"}));
    }
}

TEST(Outbox, DropsLogsAndThenTheConnectionWhenNothingIsRead)
{
    Outbox outbox([] {});
    const std::string large(limits::congested_bytes, 'x');
    outbox.send(large);
    outbox.send_unless_congested("dropped");
    EXPECT_EQ(drain(outbox).size(), 1U);
    outbox.send_unless_congested("kept");
    EXPECT_EQ(drain(outbox).size(), 1U);

    for (std::size_t sent = 0; sent < limits::backlog_bytes; sent += large.size())
        outbox.send(large);
    EXPECT_FALSE(outbox.closing());
    outbox.send("one too many");
    EXPECT_TRUE(outbox.closing() == Outbox::Closing::Overflow);
}

} // namespace
} // namespace tesseron::detail
