#pragma once

#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

namespace tesseron {

class ActionError;

/// A value or an error. Asking for the side that is absent throws.
template <class T, class E = ActionError>
class Result {
public:
    template <class U = T>
        requires(!std::is_same_v<std::remove_cvref_t<U>, Result> &&
                 !std::is_same_v<std::remove_cvref_t<U>, E> && std::is_convertible_v<U, T>)
    Result(U &&value) : state_(std::in_place_index<0>, std::forward<U>(value))
    {
    }
    Result(E error) : state_(std::in_place_index<1>, std::move(error)) {}

    bool ok() const noexcept { return state_.index() == 0; }
    explicit operator bool() const noexcept { return ok(); }

    T &value() & { return std::get<0>(state_); }
    const T &value() const & { return std::get<0>(state_); }
    T value() && { return std::get<0>(std::move(state_)); }

    E &error() & { return std::get<1>(state_); }
    const E &error() const & { return std::get<1>(state_); }
    E error() && { return std::get<1>(std::move(state_)); }

private:
    std::variant<T, E> state_;
};

template <class E>
class Result<void, E> {
public:
    Result() = default;
    Result(E error) : error_(std::move(error)) {}
    static Result success() { return {}; }

    bool ok() const noexcept { return !error_.has_value(); }
    explicit operator bool() const noexcept { return ok(); }

    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): throwing is the contract
    const E &error() const { return error_.value(); }

private:
    std::optional<E> error_;
};

} // namespace tesseron
