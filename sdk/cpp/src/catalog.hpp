#pragma once

#include <tesseron/action.hpp>
#include <tesseron/resource.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

namespace tesseron::detail {

Json describe(const Action &action);
Json describe(const Resource &resource);

/// A host's actions or its resources, by name and in order. For any thread.
template <class Entry>
class Catalog {
public:
    using Shared = std::shared_ptr<const Entry>;

    /// Returns whether the name is new.
    bool put(Entry entry)
    {
        // Declared before the lock: what a replaced entry captured may do anything as it goes.
        Shared shared = std::make_shared<const Entry>(std::move(entry));
        const std::lock_guard lock(mutex_);
        ++revision_;
        if (const auto found = position(shared->name); found != entries_.end()) {
            found->swap(shared);
            return false;
        }
        entries_.push_back(std::move(shared));
        return true;
    }

    bool remove(std::string_view name)
    {
        Shared removed;
        const std::lock_guard lock(mutex_);
        const auto found = position(name);
        if (found == entries_.end())
            return false;
        ++revision_;
        removed = std::move(*found);
        entries_.erase(found);
        return true;
    }

    Shared find(std::string_view name)
    {
        const std::lock_guard lock(mutex_);
        const auto found = position(name);
        return found == entries_.end() ? nullptr : *found;
    }

    bool changed_since(std::uint64_t revision)
    {
        const std::lock_guard lock(mutex_);
        return revision != revision_;
    }

    /// The list as the gateway gets it, and the revision that it shows.
    Json list(std::uint64_t &revision)
    {
        const std::lock_guard lock(mutex_);
        revision = revision_;
        Json descriptions = Json::array();
        for (const Shared &entry : entries_)
            descriptions.push_back(describe(*entry));
        return descriptions;
    }

private:
    auto position(std::string_view name)
    {
        return std::find_if(entries_.begin(), entries_.end(),
                            [name](const Shared &entry) { return entry->name == name; });
    }

    std::mutex mutex_;
    std::vector<Shared> entries_;
    std::uint64_t revision_ = 0;
};

} // namespace tesseron::detail
