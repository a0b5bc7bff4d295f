// A todo list that an agent can read, watch and change.
#include "example.hpp"

namespace {

using namespace example;

class Todos {
public:
    void offer(tesseron::HostBuilder &host)
    {
        const auto by_id = schema::object({schema::required("id", schema::string())});
        const auto tag = schema::optional("tag", schema::string());

        host.action("addTodo")
            .description("Add a todo")
            .input(schema::object({schema::required("text", text()), tag}))
            .handler(std::bind_front(&Todos::add, this));
        host.action("toggleTodo")
            .description("Mark a todo as done, or as not done")
            .input(by_id)
            .handler(std::bind_front(&Todos::toggle, this));
        host.action("deleteTodo")
            .description("Delete a todo")
            .input(by_id)
            .handler(std::bind_front(&Todos::remove, this));
        host.action("listTodos")
            .description("List the todos")
            .input(schema::object({schema::optional(
                "filter", schema::string().allowed_values({"all", "active", "completed"}))}))
            .handler(std::bind_front(&Todos::list, this));
        host.action("clearCompleted")
            .description("Delete the todos that are done")
            .handler(std::bind_front(&Todos::clear_completed, this));
        host.action("renameTodo")
            .description("Ask the user for a todo's new text")
            .input(by_id)
            .handler(std::bind_front(&Todos::rename, this));
        host.action("importTodos")
            .description("Add several todos")
            .input(schema::object(
                {schema::required("items", schema::array(text()).min_items(1).max_items(50)), tag}))
            .handler(std::bind_front(&Todos::import_all, this));
        host.action("suggestTodos")
            .description("Have the model think of todos on a theme, and add them")
            .input(schema::object(
                {schema::required("theme", text()),
                 schema::optional("count",
                                  schema::integer().minimum(1).maximum(10).default_value(5))}))
            .handler(std::bind_front(&Todos::suggest, this));
        todos_.offer(host.resource("todos://all").description("Every todo"));
    }

private:
    static Json new_todo(const Json &text, const Json &tag)
    {
        Json todo = {{"text", text}, {"done", false}};
        if (!tag.is_null())
            todo["tag"] = tag;
        return todo;
    }

    Json add_texts(const Json &texts, const Json &tag, const ActionContext &context)
    {
        Json todos = Json::array();
        for (const Json &text : texts)
            todos.push_back(new_todo(text, tag));
        return todos_.add_all(todos, context);
    }

    Answer add(Json input, ActionContext)
    {
        Json todo = todos_.add(new_todo(input.at("text"), input.value("tag", Json())));
        todos_.publish();
        co_return todo;
    }

    Answer toggle(Json input, ActionContext)
    {
        Json *todo = todos_.find(input["id"]);
        if (!todo)
            co_return not_found(input["id"]);
        todo->at("done") = !todo->at("done").get<bool>();
        todos_.publish();
        co_return *todo;
    }

    Answer remove(Json input, ActionContext)
    {
        if (!todos_.remove(input["id"]))
            co_return not_found(input["id"]);
        todos_.publish();
        co_return Json{{"id", input["id"]}, {"removed", true}};
    }

    Answer list(Json input, ActionContext)
    {
        const std::string filter = input.value("filter", "all");
        Json listed = Json::array();
        for (const Json &todo : todos_.value)
            if (filter == "all" || todo["done"] == (filter == "completed"))
                listed.push_back(todo);
        co_return listed;
    }

    Answer clear_completed(Json, ActionContext)
    {
        const std::size_t removed =
            todos_.remove_if([](const Json &todo) { return todo["done"] == true; });
        if (removed > 0)
            todos_.publish();
        co_return Json{{"removed", removed}};
    }

    Answer rename(Json input, ActionContext context)
    {
        const Json &id = input["id"];
        Json *todo = todos_.find(id);
        if (!todo)
            co_return not_found(id);
        const std::string question = "Rename " + todo->at("text").dump() + " to?";
        const auto name = co_await ask_text(std::move(context), question, "newName");
        if (!name)
            co_return name.error();
        if (name.value().is_null())
            co_return Json{{"id", id}, {"renamed", false}, {"cancelled", true}};

        todo = todos_.find(id);
        if (!todo)
            co_return not_found(id);
        todo->at("text") = name.value();
        todos_.publish();
        co_return Json{{"id", id}, {"renamed", true}, {"newName", name.value()}};
    }

    Answer import_all(Json input, ActionContext context)
    {
        co_return add_texts(input.at("items"), input.value("tag", Json()), context);
    }

    Answer suggest(Json input, ActionContext context)
    {
        const Json &theme = input["theme"];
        const std::string prompt = "Suggest short todos on the theme " + theme.dump() + ".";
        const auto texts =
            co_await sample_texts(context, prompt, "items", input.value("count", 5U), 400);
        if (!texts)
            co_return texts.error();
        Json outcome = add_texts(texts.value(), theme, context);
        outcome["theme"] = theme;
        co_return outcome;
    }

    Collection todos_{"t"};
};

} // namespace

int main()
{
    Todos todos;
    tesseron::HostBuilder host = tesseron::Host::builder();
    todos.offer(host.application("cpp_todo", "C++ Todo"));
    return serve(host);
}
