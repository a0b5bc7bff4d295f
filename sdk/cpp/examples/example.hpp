// What the two examples share. Their state needs no lock: only the host's thread touches it.
#pragma once

#include <tesseron/tesseron.hpp>

#include <csignal>
#include <iostream>
#include <list>
#include <string>

namespace example {

using tesseron::ActionContext;
using tesseron::ActionError;
using tesseron::Json;
using tesseron::Result;
using Answer = boost::asio::awaitable<Result<Json>>;
namespace schema = tesseron::schema;

inline tesseron::Schema text() { return schema::string().min_length(1); }

/// A value that is offered as a resource, and pushed to its subscribers.
class Shared {
public:
    explicit Shared(Json initial) : value(std::move(initial)) {}

    Json value;

    void offer(tesseron::ResourceBuilder resource)
    {
        resource
            .subscribe([this](const tesseron::ResourceEmitter &emitter) {
                const auto entry = emitters_.insert(emitters_.end(), emitter);
                return tesseron::Subscription::with_teardown(
                    [this, entry] { emitters_.erase(entry); });
            })
            .reader([this]() -> Answer { co_return value; });
    }

    void publish() const
    {
        for (const tesseron::ResourceEmitter &emitter : emitters_)
            emitter.emit(value);
    }

private:
    std::list<tesseron::ResourceEmitter> emitters_;
};

/// A shared array of objects that have an id.
class Collection : public Shared {
public:
    explicit Collection(std::string id_prefix)
        : Shared(Json::array()), id_prefix_(std::move(id_prefix))
    {
    }

    /// Returns the item with its new id.
    Json add(Json item)
    {
        item["id"] = id_prefix_ + std::to_string(++last_id_);
        value.push_back(item);
        return item;
    }

    /// Valid until the next co_await, during which other calls may change the collection.
    Json *find(const Json &id)
    {
        for (Json &item : value)
            if (item["id"] == id)
                return &item;
        return nullptr;
    }

    template <class Predicate>
    std::size_t remove_if(Predicate doomed)
    {
        return std::erase_if(value.get_ref<Json::array_t &>(), doomed);
    }

    bool remove(const Json &id)
    {
        return remove_if([&](const Json &item) { return item["id"] == id; }) > 0;
    }

    /// Adds the items one by one, with progress, and returns `{added, ids}`.
    Json add_all(const Json &items, const ActionContext &context)
    {
        Json ids = Json::array();
        for (const Json &item : items) {
            ids.push_back(add(item)["id"]);
            context.progress(
                tesseron::ProgressUpdate()
                    .message(std::to_string(ids.size()) + " of " + std::to_string(items.size()))
                    .percent(100.0 * static_cast<double>(ids.size()) /
                             static_cast<double>(items.size())));
        }
        publish();
        return {{"added", ids.size()}, {"ids", ids}};
    }

private:
    std::string id_prefix_;
    int last_id_ = 0;
};

inline ActionError not_found(const Json &id)
{
    return ActionError::handler("Nothing has the id " + id.dump())
        .with_data({{"kind", "not_found"}});
}

/// Asks the user for one text, and returns null if they give none.
inline Answer ask_text(ActionContext context, std::string question, std::string field)
{
    const tesseron::Schema form = schema::object({schema::required(field, text())});
    tesseron::ElicitRequest request(std::move(question));
    request.json_schema(form.to_json());
    const auto answer = co_await context.elicit(std::move(request));
    if (!answer)
        co_return answer.error();
    const std::optional<Json> &filled = answer.value();
    if (!filled)
        co_return nullptr;
    if (!form.validate(*filled).empty())
        co_return ActionError::handler("The answer lacks " + field);
    co_return filled->at(field);
}

/// Asks the model for at most `count` texts, as an array under `field`.
inline Answer sample_texts(ActionContext context, std::string prompt, std::string field,
                           std::size_t count, std::uint32_t max_tokens)
{
    const tesseron::Schema shape = schema::object({schema::required(field, schema::array(text()))});
    tesseron::SampleRequest request(prompt + "\nAnswer with nothing but JSON: {\"" + field +
                                    "\": [" + std::to_string(count) + " strings]}");
    request.json_schema(shape.to_json()).max_tokens(max_tokens);
    const auto answer = co_await context.sample(std::move(request));
    if (!answer)
        co_return answer.error();
    if (!shape.validate(answer.value()).empty())
        co_return ActionError::handler("The model's answer lacks a list of " + field);
    Json::array_t texts = answer.value().at(field).get<Json::array_t>();
    texts.resize(std::min(texts.size(), count));
    co_return texts;
}

/// Listens until SIGINT or SIGTERM, and returns the exit status.
inline int serve(tesseron::HostBuilder &builder)
{
    // Blocked before the host's thread starts, which inherits the mask.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);

    builder.on_event([](const tesseron::HostEvent &event) {
        if (event.welcome && event.welcome->claim_code)
            std::cout << "Claim code: " << *event.welcome->claim_code << '\n' << std::flush;
        if (event.handshake_failure)
            std::cerr << "Handshake failed: " << event.handshake_failure->message() << '\n';
    });
    const auto host = builder.listen();
    if (!host) {
        std::cerr << host.error().message() << '\n';
        return 1;
    }
    std::cerr << "Waiting for a gateway at " + host.value().url() + "\n";
    int received = 0;
    sigwait(&signals, &received);
    return 0;
}

} // namespace example
