#pragma once

#include <tesseron/context.hpp>
#include <tesseron/schema.hpp>

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace tesseron {

using ActionHandler = std::function<boost::asio::awaitable<Result<Json>>(Json, ActionContext)>;

/// What an ActionDefinition yields.
struct Action {
    std::string name{};
    std::string description{};
    Json input_schema = Json::object();
    InputValidator validator{};
    std::optional<Json> output_schema{};
    std::chrono::milliseconds timeout{60'000};
    ActionHandler handler{};
};

/// Describes an action for Host::register_action.
class ActionDefinition {
public:
    explicit ActionDefinition(std::string name);

    ActionDefinition &description(std::string text);
    ActionDefinition &input(Schema schema);
    /// Publishes any JSON Schema. The validator alone decides what reaches the handler.
    ActionDefinition &input_schema(Json schema, InputValidator validator);
    /// Published only: the output is not checked.
    ActionDefinition &output_schema(Json schema);
    /// Includes waiting for the user. Kept between 1 ms and 24 days.
    ActionDefinition &timeout(std::chrono::milliseconds limit);
    [[nodiscard]] Action handler(ActionHandler handler) const;

private:
    Action action_;
};

} // namespace tesseron
