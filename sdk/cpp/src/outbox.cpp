#include "outbox.hpp"

#include "limits.hpp"

namespace tesseron::detail {

void Outbox::send(std::string frame)
{
    const std::lock_guard lock(mutex_);
    push(std::move(frame));
}

void Outbox::send_newest(std::string frame, Series &series)
{
    const std::lock_guard lock(mutex_);
    if (closing_)
        return;
    const bool behind = frames_.size() >= limits::merge_frames || bytes_ >= limits::congested_bytes;
    if (behind && series.last_ && *series.last_ >= taken_) {
        std::string &stale = frames_[*series.last_ - taken_];
        bytes_ = bytes_ - stale.size() + frame.size();
        stale = std::move(frame);
        return;
    }
    series.last_ = taken_ + frames_.size();
    push(std::move(frame));
}

void Outbox::send_unless_congested(std::string frame)
{
    const std::lock_guard lock(mutex_);
    if (bytes_ < limits::congested_bytes)
        push(std::move(frame));
}

void Outbox::push(std::string frame)
{
    if (closing_)
        return;
    if (bytes_ >= limits::backlog_bytes) {
        closing_ = Closing::Overflow;
        return wake_();
    }
    bytes_ += frame.size();
    frames_.push_back(std::move(frame));
    if (frames_.size() == 1)
        wake_();
}

void Outbox::close(Closing reason)
{
    const std::lock_guard lock(mutex_);
    if (closing_)
        return;
    closing_ = reason;
    wake_();
}

std::optional<std::string> Outbox::take()
{
    const std::lock_guard lock(mutex_);
    if (frames_.empty())
        return std::nullopt;
    std::string frame = std::move(frames_.front());
    frames_.pop_front();
    bytes_ -= frame.size();
    ++taken_;
    return frame;
}

std::optional<Outbox::Closing> Outbox::closing() const
{
    const std::lock_guard lock(mutex_);
    return closing_;
}

void Outbox::discard()
{
    const std::lock_guard lock(mutex_);
    closing_ = closing_.value_or(Closing::Shutdown);
    frames_.clear();
    bytes_ = 0;
}

} // namespace tesseron::detail
