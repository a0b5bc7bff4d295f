#pragma once

#include <functional>

namespace tesseron::detail {

/// Runs a function when its scope ends, which for a coroutine includes being destroyed asleep.
class Deferred {
public:
    explicit Deferred(std::function<void()> cleanup) : cleanup_(std::move(cleanup)) {}
    Deferred(const Deferred &) = delete;
    Deferred &operator=(const Deferred &) = delete;
    ~Deferred() { cleanup_(); }

private:
    std::function<void()> cleanup_;
};

} // namespace tesseron::detail
