cmake_minimum_required(VERSION 3.24)
project(tesseron VERSION 1.2.0 LANGUAGES CXX)

option(TESSERON_BUILD_EXAMPLES "Build the todo and prompts examples" OFF)
option(TESSERON_BUILD_TESTS "Build the programs that the tests drive" OFF)
option(TESSERON_INSTALL "Install the library and its CMake package" ${PROJECT_IS_TOP_LEVEL})
option(TESSERON_UNITY_BUILD "Parse Asio and nlohmann/json once for the whole library" ON)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

if(PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  add_compile_options(-Wall -Wextra -Wpedantic -Wconversion)
endif()

add_library(tesseron STATIC
  src/action.cpp
  src/application_thread.cpp
  src/builder.cpp
  src/calls.cpp
  src/catalog.cpp
  src/context.cpp
  src/error.cpp
  src/feed.cpp
  src/handshake.cpp
  src/host.cpp
  src/invocation.cpp
  src/link.cpp
  src/loop.cpp
  src/manifest.cpp
  src/outbox.cpp
  src/protocol.cpp
  src/resource.cpp
  src/resource_requests.cpp
  src/schema.cpp
  src/server.cpp
  src/session.cpp
  src/websocket.cpp
  src/wire.cpp)
add_library(tesseron::tesseron ALIAS tesseron)
target_compile_features(tesseron PUBLIC cxx_std_20)
target_include_directories(tesseron PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
tesseron_use_dependencies(tesseron)
# Boost 1.74 does not know that clang has C++20's coroutines.
target_compile_definitions(tesseron PUBLIC BOOST_ASIO_HAS_CO_AWAIT=1 BOOST_ASIO_HAS_STD_COROUTINE=1)
set_target_properties(tesseron PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_SCAN_FOR_MODULES OFF
  UNITY_BUILD ${TESSERON_UNITY_BUILD}
  UNITY_BUILD_BATCH_SIZE 0)
# Beast takes as long as all the rest, so the two compile side by side.
set_source_files_properties(src/websocket.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(TESSERON_INSTALL)
  include(cmake/install.cmake)
endif()
if(TESSERON_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(TESSERON_BUILD_TESTS)
  add_subdirectory(tests)
endif()
