#pragma once

#include <tesseron/json.hpp>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace tesseron {

struct ValidationIssue {
    std::string message{};
    /// Keys and array indices, from the root down.
    std::vector<std::string> path{};
};

using InputValidator = std::function<std::vector<ValidationIssue>(const Json &)>;

class Schema;

namespace schema {

struct Property;

Schema any();
Schema string();
Schema number();
Schema integer();
Schema boolean();
Schema array(const Schema &items);
Schema object(const std::vector<Property> &properties);

} // namespace schema

/// A JSON Schema that can check a value against exactly what it publishes.
class Schema {
public:
    Schema &description(std::string text);
    /// Lengths count code points.
    Schema &min_length(std::size_t length);
    Schema &max_length(std::size_t length);
    Schema &minimum(double bound);
    Schema &maximum(double bound);
    Schema &min_items(std::size_t count);
    Schema &max_items(std::size_t count);
    Schema &allowed_values(std::vector<Json> values);
    /// Published only: a handler still finds the key missing.
    Schema &default_value(Json value);

    Json to_json() const { return document_; }
    /// Returns every issue. Keys that the schema does not name pass.
    std::vector<ValidationIssue> validate(const Json &value) const;

private:
    explicit Schema(const char *type);

    friend Schema schema::any();
    friend Schema schema::string();
    friend Schema schema::number();
    friend Schema schema::integer();
    friend Schema schema::boolean();
    friend Schema schema::array(const Schema &);
    friend Schema schema::object(const std::vector<schema::Property> &);

    Json document_ = Json::object();
};

namespace schema {

struct Property {
    std::string name;
    Schema schema;
    bool required;
};

Property required(std::string name, Schema schema);
Property optional(std::string name, Schema schema);

} // namespace schema
} // namespace tesseron
