#pragma once

#include <nlohmann/json.hpp>

namespace tesseron {

using Json = nlohmann::json;

} // namespace tesseron
