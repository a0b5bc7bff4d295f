#pragma once

#include <tesseron/json.hpp>

#include <exception>
#include <optional>
#include <string>
#include <utility>

namespace tesseron {

enum class TesseronErrorCode : int {
    ParseError = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    InternalError = -32603,
    ProtocolMismatch = -32000,
    Cancelled = -32001,
    Timeout = -32002,
    ActionNotFound = -32003,
    InputValidation = -32004,
    HandlerError = -32005,
    SamplingNotAvailable = -32006,
    ElicitationNotAvailable = -32007,
    SamplingDepthExceeded = -32008,
    Unauthorized = -32009,
    TransportClosed = -32010,
    ResumeFailed = -32011,
};

/// An error as it travels, whose code may be one that this library does not know.
class ProtocolError {
public:
    ProtocolError(int code, std::string message, std::optional<Json> data = std::nullopt);
    ProtocolError(TesseronErrorCode code, std::string message,
                  std::optional<Json> data = std::nullopt);

    int code() const noexcept { return code_; }
    std::optional<TesseronErrorCode> named_code() const noexcept;
    const std::string &message() const noexcept { return message_; }
    const std::optional<Json> &data() const noexcept { return data_; }

private:
    int code_;
    std::string message_;
    std::optional<Json> data_;
};

/// Why a handler or a reader failed. The agent sees the code, the message and the data.
class ActionError {
public:
    /// A failure in the application's own terms: -32005.
    static ActionError handler(std::string message);
    static ActionError protocol(TesseronErrorCode code, std::string message,
                                std::optional<Json> data = std::nullopt);
    /// A bare -32603. Only the application's log gets the cause.
    static ActionError internal(const std::exception &cause);
    static ActionError internal(const std::exception_ptr &cause);

    [[nodiscard]] ActionError with_data(Json data) const;

    TesseronErrorCode code() const noexcept { return code_; }
    const std::string &message() const noexcept { return message_; }
    const std::optional<Json> &data() const noexcept { return data_; }
    /// What internal() withholds from the agent.
    const std::optional<std::string> &cause() const noexcept { return cause_; }

private:
    ActionError(TesseronErrorCode code, std::string message, std::optional<Json> data,
                std::optional<std::string> cause);

    TesseronErrorCode code_;
    std::string message_;
    std::optional<Json> data_;
    std::optional<std::string> cause_;
};

/// Why a host could not start, or could not clean up.
class HostError {
public:
    enum class Kind {
        MissingApplication,
        InvalidApplicationId,
        DuplicateName,
        NonLoopbackBindAddress,
        Listen,
        Manifest,
        HomeDirectoryUnknown,
    };

    HostError(Kind kind, std::string message) : kind_(kind), message_(std::move(message)) {}

    Kind kind() const noexcept { return kind_; }
    const std::string &message() const noexcept { return message_; }

private:
    Kind kind_;
    std::string message_;
};

} // namespace tesseron
