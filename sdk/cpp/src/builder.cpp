#include <tesseron/host.hpp>

#include "server.hpp"

namespace tesseron {
namespace {

HostError duplicate_name(const std::string &kind, const std::string &name)
{
    return {HostError::Kind::DuplicateName, "Two " + kind + " are named \"" + name + "\""};
}

} // namespace

ActionBuilder::ActionBuilder(HostBuilder &host, std::string name)
    : host_(&host), definition_(std::move(name))
{
}

ActionBuilder &ActionBuilder::description(std::string text)
{
    definition_.description(std::move(text));
    return *this;
}

ActionBuilder &ActionBuilder::input(Schema schema)
{
    definition_.input(std::move(schema));
    return *this;
}

ActionBuilder &ActionBuilder::input_schema(Json schema, InputValidator validator)
{
    definition_.input_schema(std::move(schema), std::move(validator));
    return *this;
}

ActionBuilder &ActionBuilder::output_schema(Json schema)
{
    definition_.output_schema(std::move(schema));
    return *this;
}

ActionBuilder &ActionBuilder::timeout(std::chrono::milliseconds limit)
{
    definition_.timeout(limit);
    return *this;
}

HostBuilder &ActionBuilder::handler(ActionHandler handler)
{
    host_->actions_.push_back(definition_.handler(std::move(handler)));
    return *host_;
}

ResourceBuilder::ResourceBuilder(HostBuilder &host, std::string name)
    : host_(&host), definition_(std::move(name))
{
}

ResourceBuilder &ResourceBuilder::description(std::string text)
{
    definition_.description(std::move(text));
    return *this;
}

ResourceBuilder &ResourceBuilder::subscribe(ResourceSubscriber subscriber)
{
    definition_.subscribe(std::move(subscriber));
    return *this;
}

HostBuilder &ResourceBuilder::reader(ResourceReader reader)
{
    host_->resources_.push_back(definition_.reader(std::move(reader)));
    return *host_;
}

HostBuilder &HostBuilder::application(std::string id, std::string name)
{
    return application_descriptor({.id = std::move(id), .name = std::move(name)});
}

HostBuilder &HostBuilder::application_descriptor(ApplicationDescriptor descriptor)
{
    application_ = std::move(descriptor);
    return *this;
}

HostBuilder &HostBuilder::options(HostOptions options)
{
    options_ = std::move(options);
    return *this;
}

HostBuilder &HostBuilder::on_event(HostEventListener listener)
{
    listeners_.push_back(std::move(listener));
    return *this;
}

ActionBuilder HostBuilder::action(std::string name) { return {*this, std::move(name)}; }

ResourceBuilder HostBuilder::resource(std::string name) { return {*this, std::move(name)}; }

Result<Host, HostError> HostBuilder::listen() const
{
    if (!application_)
        return HostError(HostError::Kind::MissingApplication,
                         "Call application(id, name) before listen()");
    if (!is_valid_application_id(application_->id))
        return HostError(HostError::Kind::InvalidApplicationId,
                         "The application id \"" + application_->id +
                             "\" must match ^[a-z][a-z0-9_]*$, and not be reserved: tesseron, mcp "
                             "and system are");

    auto server = std::make_shared<detail::Server>();
    detail::Application &application = server->application;
    application.descriptor = *application_;
    application.dispatcher = options_.application_dispatcher;
    application.listeners = listeners_;
    for (const Action &action : actions_)
        if (!application.actions.put(action))
            return duplicate_name("actions", action.name);
    for (const Resource &resource : resources_)
        if (!application.resources.put(resource))
            return duplicate_name("resources", resource.name);

    if (const auto started = server->start(options_); !started)
        return started.error();
    return Host(std::move(server));
}

} // namespace tesseron
