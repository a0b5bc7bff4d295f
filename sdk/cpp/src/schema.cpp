#include <tesseron/schema.hpp>

#include "wire.hpp"

#include <algorithm>
#include <cmath>

namespace tesseron {
namespace {

/// Walks a value beside a document that Schema made, so the keywords are well formed.
class SchemaWalk {
public:
    std::vector<ValidationIssue> issues;

    void check(const Json &schema, const Json &value)
    {
        if (schema.contains("type")) {
            const auto &type = schema["type"].get_ref<const std::string &>();
            if (!has_type(value, type))
                return report("expected " + type + ", got " + value.type_name());
        }
        if (schema.contains("enum")) {
            const Json &allowed = schema["enum"];
            if (std::find(allowed.begin(), allowed.end(), value) == allowed.end())
                report("must be one of " + detail::wire::dump(allowed));
        }
        if (value.is_number())
            check_range(schema, "minimum", "maximum", value, "must be");
        else if (value.is_string())
            check_range(schema, "minLength", "maxLength", code_points(value), "length must be");
        else if (value.is_array())
            check_array(schema, value);
        else if (value.is_object())
            check_object(schema, value);
    }

private:
    static bool has_type(const Json &value, const std::string &type)
    {
        if (type != "integer")
            return type == value.type_name();
        if (!value.is_number_float())
            return value.is_number();
        // 2.0 is an integer, but only while get<std::int64_t>() is defined for it.
        return detail::wire::number(value.get<double>()).is_number_integer();
    }

    static std::size_t code_points(const Json &text)
    {
        std::size_t count = 0;
        for (const char byte : text.get_ref<const std::string &>())
            count += (static_cast<unsigned char>(byte) & 0xC0) != 0x80;
        return count;
    }

    void check_range(const Json &schema, const char *least, const char *most, const Json &amount,
                     const char *rule)
    {
        // Json's own comparison wraps large unsigned values around.
        const auto exact = [](const Json &number) { return number.get<long double>(); };
        if (const Json &bound = detail::wire::member(schema, least);
            bound.is_number() && exact(amount) < exact(bound))
            report(std::string(rule) + " at least " + bound.dump());
        if (const Json &bound = detail::wire::member(schema, most);
            bound.is_number() && exact(amount) > exact(bound))
            report(std::string(rule) + " at most " + bound.dump());
    }

    void check_array(const Json &schema, const Json &value)
    {
        check_range(schema, "minItems", "maxItems", value.size(), "item count must be");
        if (!schema.contains("items"))
            return;
        for (std::size_t index = 0; index < value.size(); ++index) {
            path_.push_back(std::to_string(index));
            check(schema["items"], value[index]);
            path_.pop_back();
        }
    }

    void check_object(const Json &schema, const Json &value)
    {
        const Json &properties = detail::wire::member(schema, "properties");
        const Json &required = detail::wire::member(schema, "required");
        for (auto property = properties.begin(); property != properties.end(); ++property) {
            const std::string &name = property.key();
            path_.push_back(name);
            if (value.contains(name))
                check(*property, value[name]);
            else if (std::find(required.begin(), required.end(), name) != required.end())
                report("is required");
            path_.pop_back();
        }
    }

    void report(std::string message) { issues.push_back({std::move(message), path_}); }

    std::vector<std::string> path_;
};

} // namespace

Schema::Schema(const char *type)
{
    if (type)
        document_["type"] = type;
}

Schema &Schema::description(std::string text)
{
    document_["description"] = std::move(text);
    return *this;
}

Schema &Schema::min_length(std::size_t length)
{
    document_["minLength"] = length;
    return *this;
}

Schema &Schema::max_length(std::size_t length)
{
    document_["maxLength"] = length;
    return *this;
}

Schema &Schema::minimum(double bound)
{
    // JSON cannot spell infinity.
    if (std::isfinite(bound))
        document_["minimum"] = detail::wire::number(bound);
    return *this;
}

Schema &Schema::maximum(double bound)
{
    if (std::isfinite(bound))
        document_["maximum"] = detail::wire::number(bound);
    return *this;
}

Schema &Schema::min_items(std::size_t count)
{
    document_["minItems"] = count;
    return *this;
}

Schema &Schema::max_items(std::size_t count)
{
    document_["maxItems"] = count;
    return *this;
}

Schema &Schema::allowed_values(std::vector<Json> values)
{
    document_["enum"] = std::move(values);
    return *this;
}

Schema &Schema::default_value(Json value)
{
    document_["default"] = std::move(value);
    return *this;
}

std::vector<ValidationIssue> Schema::validate(const Json &value) const
{
    SchemaWalk walk;
    walk.check(document_, value);
    return std::move(walk.issues);
}

namespace schema {

Schema any() { return Schema(nullptr); }
Schema string() { return Schema("string"); }
Schema number() { return Schema("number"); }
Schema integer() { return Schema("integer"); }
Schema boolean() { return Schema("boolean"); }

Schema array(const Schema &items)
{
    Schema result("array");
    result.document_["items"] = items.document_;
    return result;
}

Schema object(const std::vector<Property> &properties)
{
    Schema result("object");
    result.document_["properties"] = Json::object();
    for (const Property &property : properties) {
        result.document_["properties"][property.name] = property.schema.document_;
        if (property.required)
            result.document_["required"].push_back(property.name);
    }
    return result;
}

Property required(std::string name, Schema schema)
{
    return {std::move(name), std::move(schema), true};
}

Property optional(std::string name, Schema schema)
{
    return {std::move(name), std::move(schema), false};
}

} // namespace schema
} // namespace tesseron
