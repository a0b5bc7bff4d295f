// Lets an application offer actions and resources to an agent over Tesseron 1.2.0.
// Start at Host::builder().
#pragma once

#include <tesseron/action.hpp>
#include <tesseron/context.hpp>
#include <tesseron/error.hpp>
#include <tesseron/host.hpp>
#include <tesseron/json.hpp>
#include <tesseron/manifest.hpp>
#include <tesseron/options.hpp>
#include <tesseron/protocol.hpp>
#include <tesseron/resource.hpp>
#include <tesseron/result.hpp>
#include <tesseron/schema.hpp>
