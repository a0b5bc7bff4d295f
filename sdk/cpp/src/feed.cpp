#include "feed.hpp"

#include "limits.hpp"

namespace tesseron::detail {

Feed::Feed(std::string subscription_id, std::shared_ptr<Link> link)
    : id(std::move(subscription_id)), link_(std::move(link))
{
}

void Feed::emit(Json value)
{
    Json params;
    params["subscriptionId"] = id;
    params["value"] = std::move(value);
    std::optional<std::string> frame = link_->notification("resources/updated", std::move(params));

    const std::lock_guard lock(mutex_);
    if (!frame || state_ == State::Closed)
        return;
    if (state_ == State::Open)
        return link_->outbox().send_newest(std::move(*frame), series_);
    if (early_bytes_ >= limits::congested_bytes) {
        early_frames_.back() = std::move(*frame);
        return;
    }
    early_bytes_ += frame->size();
    early_frames_.push_back(std::move(*frame));
}

void Feed::open()
{
    const std::lock_guard lock(mutex_);
    state_ = State::Open;
    for (std::string &frame : early_frames_)
        link_->outbox().send_newest(std::move(frame), series_);
    early_frames_.clear();
}

void Feed::close()
{
    const std::lock_guard lock(mutex_);
    state_ = State::Closed;
    early_frames_.clear();
}

} // namespace tesseron::detail
