// A library of prompt templates, which asks the user and the agent's model for help.
#include "example.hpp"

#include <chrono>

namespace {

using namespace example;

std::int64_t unix_milliseconds()
{
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

/// Replaces each `{{name}}`.
Result<std::string> fill_template(std::string_view rest, const Json &variables)
{
    std::string filled;
    for (;;) {
        const std::size_t open = rest.find("{{");
        const std::size_t close = rest.find("}}", open);
        if (close == std::string_view::npos)
            return filled.append(rest);
        std::string name(rest.substr(open + 2, close - open - 2));
        name.erase(0, name.find_first_not_of(' ')).erase(name.find_last_not_of(' ') + 1);
        if (!variables.contains(name))
            return ActionError::handler("The template needs the variable \"" + name + "\"");
        const Json &value = variables[name];
        filled.append(rest.substr(0, open))
            .append(value.is_string() ? value.get<std::string>() : value.dump());
        rest.remove_prefix(close + 2);
    }
}

Answer sample_text(ActionContext context, std::string prompt, std::uint32_t max_tokens)
{
    tesseron::SampleRequest request(std::move(prompt));
    request.max_tokens(max_tokens);
    auto answer = co_await context.sample(std::move(request));
    if (answer && !answer.value().is_string())
        co_return ActionError::handler("The model's answer is no text");
    co_return answer;
}

class Prompts {
public:
    void offer(tesseron::HostBuilder &host)
    {
        const auto id = schema::required("id", schema::string());
        const auto prompt =
            schema::object({schema::required("name", text()), schema::required("template", text()),
                            schema::optional("tags", schema::array(schema::string()))});

        host.action("addPrompt")
            .description("Add a prompt, whose template may hold {{variables}}")
            .input(prompt)
            .handler(std::bind_front(&Prompts::add, this));
        host.action("listPrompts")
            .description("List the prompts, or those with a tag")
            .input(schema::object({schema::optional("tag", schema::string())}))
            .handler(std::bind_front(&Prompts::list, this));
        host.action("deletePrompt")
            .description("Delete a prompt, if the user agrees")
            .input(schema::object({id}))
            .handler(std::bind_front(&Prompts::remove, this));
        host.action("testPrompt")
            .description("Fill in a prompt and send it to the model")
            .input(schema::object({id, schema::optional("variables", schema::object({}))}))
            .handler(std::bind_front(&Prompts::test, this));
        host.action("refinePrompt")
            .description("Have the model rewrite a prompt as the user asks")
            .input(schema::object({id}))
            .handler(std::bind_front(&Prompts::refine, this));
        host.action("generateVariants")
            .description("Have the model write variants of a prompt, and add them")
            .input(schema::object(
                {id, schema::optional("count",
                                      schema::integer().minimum(1).maximum(10).default_value(3))}))
            .handler(std::bind_front(&Prompts::generate_variants, this));
        host.action("importPrompts")
            .description("Add several prompts")
            .input(schema::object(
                {schema::required("items", schema::array(prompt).min_items(1).max_items(50))}))
            .handler(std::bind_front(&Prompts::import_all, this));
        host.action("purgeAll")
            .description("Delete every prompt, if the user types DELETE")
            .handler(std::bind_front(&Prompts::purge, this));
        library_.offer(host.resource("library").description("Every prompt"));
        last_test_.offer(host.resource("lastTest").description("The latest test of a prompt"));
    }

private:
    static Json new_prompt(const Json &input)
    {
        return {{"name", input["name"]},
                {"template", input["template"]},
                {"tags", input.value("tags", Json::array())},
                {"createdAt", unix_milliseconds()},
                {"timesTested", 0}};
    }

    Answer add(Json input, ActionContext)
    {
        Json prompt = library_.add(new_prompt(input));
        library_.publish();
        co_return prompt;
    }

    Answer list(Json input, ActionContext)
    {
        Json listed = Json::array();
        for (const Json &prompt : library_.value) {
            const Json &tags = prompt["tags"];
            if (!input.contains("tag") ||
                std::find(tags.begin(), tags.end(), input["tag"]) != tags.end())
                listed.push_back(prompt);
        }
        co_return listed;
    }

    Answer remove(Json input, ActionContext context)
    {
        const Json &id = input["id"];
        const Json *prompt = library_.find(id);
        if (!prompt)
            co_return not_found(id);
        const auto agreed = co_await context.confirm("Delete " + prompt->at("name").dump() + "?");
        if (!agreed)
            co_return agreed.error();
        if (!agreed.value())
            co_return Json{{"id", id}, {"deleted", false}, {"cancelled", true}};
        if (!library_.remove(id))
            co_return not_found(id);
        library_.publish();
        co_return Json{{"id", id}, {"deleted", true}};
    }

    Answer test(Json input, ActionContext context)
    {
        const Json id = input["id"];
        const Json variables = input.value("variables", Json::object());
        Json *prompt = library_.find(id);
        if (!prompt)
            co_return not_found(id);
        const auto filled = fill_template(prompt->at("template").get<std::string>(), variables);
        if (!filled)
            co_return filled.error();
        const auto response = co_await sample_text(std::move(context), filled.value(), 512);
        if (!response)
            co_return response.error();

        prompt = library_.find(id);
        if (!prompt)
            co_return not_found(id);
        const std::int64_t now = unix_milliseconds();
        const int times_tested = prompt->at("timesTested").get<int>() + 1;
        (*prompt)["timesTested"] = times_tested;
        (*prompt)["lastTestedAt"] = now;
        last_test_.value = {{"promptId", id},
                            {"promptName", prompt->at("name")},
                            {"input", variables},
                            {"response", response.value()},
                            {"testedAt", now}};
        library_.publish();
        last_test_.publish();
        co_return Json{{"id", id}, {"response", response.value()}, {"timesTested", times_tested}};
    }

    Answer refine(Json input, ActionContext context)
    {
        const Json &id = input["id"];
        Json *prompt = library_.find(id);
        if (!prompt)
            co_return not_found(id);
        const std::string previous = prompt->at("template").get<std::string>();
        const std::string question = "How should " + prompt->at("name").dump() + " change?";
        const auto instruction = co_await ask_text(context, question, "instruction");
        if (!instruction)
            co_return instruction.error();
        if (instruction.value().is_null())
            co_return Json{{"id", id}, {"refined", false}, {"cancelled", true}};
        const std::string task = "Rewrite this prompt template, keeping its {{variables}}. Answer "
                                 "with nothing but the new template.\nInstruction: " +
                                 instruction.value().get<std::string>() + "\nTemplate: " + previous;
        const auto rewritten = co_await sample_text(context, task, 800);
        if (!rewritten)
            co_return rewritten.error();

        prompt = library_.find(id);
        if (!prompt)
            co_return not_found(id);
        prompt->at("template") = rewritten.value();
        library_.publish();
        co_return Json{{"id", id},
                       {"refined", true},
                       {"instruction", instruction.value()},
                       {"previousTemplate", previous},
                       {"newTemplate", rewritten.value()}};
    }

    Answer generate_variants(Json input, ActionContext context)
    {
        const Json *found = library_.find(input["id"]);
        if (!found)
            co_return not_found(input["id"]);
        const Json source = *found;
        const std::string task =
            "Write variants of this prompt template, keeping its {{variables}}: " +
            source["template"].get<std::string>();
        const auto templates =
            co_await sample_texts(context, task, "variants", input.value("count", 3U), 1200);
        if (!templates)
            co_return templates.error();

        Json variants = Json::array();
        for (const Json &text : templates.value()) {
            Json variant = new_prompt(source);
            variant["name"] = source["name"].get<std::string>() + " (variant " +
                              std::to_string(variants.size() + 1) + ")";
            variant["template"] = text;
            variant["tags"].push_back("variant");
            variants.push_back(std::move(variant));
        }
        Json outcome = library_.add_all(variants, context);
        outcome["sourceId"] = source["id"];
        co_return outcome;
    }

    Answer import_all(Json input, ActionContext context)
    {
        Json prompts = Json::array();
        for (const Json &item : input["items"])
            prompts.push_back(new_prompt(item));
        co_return library_.add_all(prompts, context);
    }

    Answer purge(Json, ActionContext context)
    {
        if (!library_.value.empty()) {
            const auto typed = co_await ask_text(
                std::move(context), "Type DELETE to delete every prompt.", "confirmation");
            if (!typed)
                co_return typed.error();
            if (typed.value() != "DELETE")
                co_return Json{{"removed", 0}, {"cancelled", true}};
        }
        const std::size_t removed = library_.value.size();
        library_.value.clear();
        last_test_.value = nullptr;
        library_.publish();
        last_test_.publish();
        co_return Json{{"removed", removed}};
    }

    Collection library_{"p"};
    Shared last_test_{nullptr};
};

} // namespace

int main()
{
    Prompts prompts;
    tesseron::HostBuilder host = tesseron::Host::builder();
    prompts.offer(host.application("cpp_prompts", "C++ Prompts"));
    return serve(host);
}
