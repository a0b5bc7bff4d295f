#include "catalog.hpp"

namespace tesseron::detail {

Json describe(const Action &action)
{
    return ActionDescriptor{action.name, action.description, action.input_schema,
                            action.output_schema,
                            static_cast<std::uint64_t>(action.timeout.count())}
        .to_json();
}

Json describe(const Resource &resource)
{
    return ResourceDescriptor{resource.name, resource.description,
                              static_cast<bool>(resource.subscriber)}
        .to_json();
}

} // namespace tesseron::detail
