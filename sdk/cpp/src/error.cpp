#include <tesseron/error.hpp>

namespace tesseron {

ProtocolError::ProtocolError(int code, std::string message, std::optional<Json> data)
    : code_(code), message_(std::move(message)), data_(std::move(data))
{
}

ProtocolError::ProtocolError(TesseronErrorCode code, std::string message, std::optional<Json> data)
    : ProtocolError(static_cast<int>(code), std::move(message), std::move(data))
{
}

std::optional<TesseronErrorCode> ProtocolError::named_code() const noexcept
{
    using enum TesseronErrorCode;
    const auto code = static_cast<TesseronErrorCode>(code_);
    const bool of_json_rpc =
        code == ParseError || (code >= InternalError && code <= InvalidRequest);
    const bool of_tesseron = code >= ResumeFailed && code <= ProtocolMismatch;
    if (of_json_rpc || of_tesseron)
        return code;
    return std::nullopt;
}

ActionError::ActionError(TesseronErrorCode code, std::string message, std::optional<Json> data,
                         std::optional<std::string> cause)
    : code_(code), message_(std::move(message)), data_(std::move(data)), cause_(std::move(cause))
{
}

ActionError ActionError::handler(std::string message)
{
    return protocol(TesseronErrorCode::HandlerError, std::move(message));
}

ActionError ActionError::protocol(TesseronErrorCode code, std::string message,
                                  std::optional<Json> data)
{
    return {code, std::move(message), std::move(data), std::nullopt};
}

ActionError ActionError::internal(const std::exception &cause)
{
    return {TesseronErrorCode::InternalError, "Internal error", std::nullopt, cause.what()};
}

ActionError ActionError::internal(const std::exception_ptr &cause)
{
    try {
        if (cause)
            std::rethrow_exception(cause);
    } catch (const std::exception &exception) {
        return internal(exception);
    } catch (...) {
        return internal(std::runtime_error("an exception that is no std::exception"));
    }
    return internal(std::runtime_error("no cause given"));
}

ActionError ActionError::with_data(Json data) const
{
    return {code_, message_, std::optional<Json>(std::in_place, std::move(data)), cause_};
}

} // namespace tesseron
