// Schemas, results, errors and subscriptions, without a host.
#include <tesseron/tesseron.hpp>

#include <gtest/gtest.h>

#include <limits>

namespace tesseron {
namespace {

std::string issues_of(const Schema &schema, const char *json)
{
    std::string text;
    for (const ValidationIssue &issue : schema.validate(Json::parse(json))) {
        for (const std::string &step : issue.path)
            text += "/" + step;
        text += " " + issue.message + ";";
    }
    return text;
}

TEST(Schema, PublishesWhatItChecks)
{
    const Schema order = schema::object({
        schema::required(
            "sizes",
            schema::array(schema::number().minimum(0.5).maximum(9)).min_items(1).max_items(2)),
        schema::optional(
            "mode",
            schema::string().description("How").allowed_values({"a", "b"}).default_value("a")),
        schema::required("free", schema::any()),
    });
    EXPECT_EQ(order.to_json().dump(), Json::parse(R"({"type": "object", "properties": {
        "sizes": {"type": "array", "minItems": 1, "maxItems": 2,
                  "items": {"type": "number", "minimum": 0.5, "maximum": 9}},
        "mode": {"type": "string", "description": "How", "enum": ["a", "b"], "default": "a"},
        "free": {}}, "required": ["sizes", "free"]})")
                                          .dump());

    EXPECT_EQ(issues_of(order, R"({"sizes": [0.5, 9], "free": null, "unknown": 1})"), "");
    EXPECT_EQ(issues_of(order, R"({"sizes": [0, "1", 10], "mode": "c"})"),
              R"(/free is required;/mode must be one of ["a","b"];)"
              "/sizes item count must be at most 2;/sizes/0 must be at least 0.5;"
              "/sizes/1 expected number, got string;/sizes/2 must be at most 9;");
    EXPECT_EQ(issues_of(order, "[]"), " expected object, got array;");
}

TEST(Schema, CountsCodePoints)
{
    const Schema two = schema::string().min_length(2).max_length(2);
    EXPECT_EQ(issues_of(two, R"("é😀")"), "");
    EXPECT_EQ(issues_of(two, R"("😀")"), " length must be at least 2;");
    EXPECT_EQ(issues_of(two, R"("abc")"), " length must be at most 2;");
}

TEST(Schema, JudgesNumbersByValue)
{
    const Schema small =
        schema::integer().minimum(-std::numeric_limits<double>::infinity()).maximum(10);
    EXPECT_EQ(small.to_json().dump(), R"({"maximum":10,"type":"integer"})");
    EXPECT_EQ(issues_of(small, "2.0"), "");
    EXPECT_EQ(issues_of(small, "2.5"), " expected integer, got number;");
    EXPECT_EQ(issues_of(small, "-1e300"), " expected integer, got number;");
    EXPECT_EQ(issues_of(small, "18446744073709551615"), " must be at most 10;");
    EXPECT_EQ(issues_of(small, "true"), " expected integer, got boolean;");
}

TEST(Result, TakesEitherSide)
{
    const Result<Json> value = "text";
    ASSERT_TRUE(value.ok());
    EXPECT_EQ(value.value(), "text");
    EXPECT_ANY_THROW(value.error());

    const Result<bool> no = false;
    EXPECT_TRUE(no && !no.value());

    const Result<Json> failure = ActionError::handler("why").with_data(7);
    ASSERT_FALSE(failure);
    EXPECT_TRUE(failure.error().code() == TesseronErrorCode::HandlerError);
    EXPECT_EQ(failure.error().data().value_or(nullptr), 7);
    EXPECT_ANY_THROW(failure.value());

    EXPECT_TRUE(Result<void>::success());
    EXPECT_EQ(Result<void>(ActionError::handler("why")).error().message(), "why");
}

TEST(Errors, WithholdAnInternalCause)
{
    const ActionError error = ActionError::internal(std::runtime_error("secret"));
    EXPECT_EQ(error.message(), "Internal error");
    EXPECT_EQ(error.cause(), "secret");
    EXPECT_TRUE(ActionError::internal(std::make_exception_ptr(42)).cause());
}

TEST(Errors, NameOnlyKnownCodes)
{
    for (const int code : {-32700, -32600, -32603, -32000, -32011})
        EXPECT_TRUE(ProtocolError(code, "").named_code() == TesseronErrorCode{code}) << code;
    for (const int code : {-32604, -32599, -32012, -31999, 0})
        EXPECT_FALSE(ProtocolError(code, "").named_code()) << code;
}

TEST(Protocol, DescribesWhatAHostOffers)
{
    EXPECT_EQ(kProtocolVersion, "1.2.0");
    EXPECT_EQ(name_of(LogLevel::Warn), "warn");
    EXPECT_NE(Capabilities::implemented(), Capabilities::none());
    EXPECT_EQ(Capabilities::implemented().to_json().at("elicitation"), true);
    EXPECT_EQ(ActionDescriptor{.name = "add"}.to_json(),
              Json::parse(R"({"name":"add","description":"","inputSchema":{"type":"object"}})"));
    EXPECT_TRUE(is_valid_application_id("todo_2"));
    for (const char *id : {"", "2do", "Todo", "to-do", "mcp"})
        EXPECT_FALSE(is_valid_application_id(id)) << id;
}

TEST(Subscription, TearsDownOnceHoweverItEnds)
{
    std::string ended;
    const auto named = [&](char name) {
        return Subscription::with_teardown([&ended, name] { ended += name; });
    };
    {
        Subscription stopped = named('s');
        stopped.stop();
        stopped.stop();
        Subscription replaced = named('r');
        replaced = named('d');
        const Subscription destroyed = std::move(replaced);
        EXPECT_EQ(ended, "sr");
    }
    EXPECT_EQ(ended, "srd");
}

} // namespace
} // namespace tesseron
