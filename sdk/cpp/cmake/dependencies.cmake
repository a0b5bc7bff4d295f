# Boost and nlohmann/json come from the including project, else from the system, else from a pinned
# download. Only their headers are used.
include(FetchContent)

set(TESSERON_BOOST_MINIMUM 1.74)
set(TESSERON_JSON_MINIMUM 3.11)

find_package(Threads REQUIRED)

if(TARGET Boost::beast)
  # Boost's own CMake build, as a subproject, has a target for each library.
  set(tesseron_boost Boost::beast)
else()
  if(NOT TARGET Boost::headers)
    find_package(Boost ${TESSERON_BOOST_MINIMUM} CONFIG QUIET)
  endif()
  if(TARGET Boost::headers)
    set(tesseron_boost Boost::headers)
  endif()
endif()

if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json ${TESSERON_JSON_MINIMUM} CONFIG QUIET)
endif()
if(TARGET nlohmann_json::nlohmann_json)
  set(tesseron_json nlohmann_json::nlohmann_json)
endif()

# SOURCE_SUBDIR names no directory, which keeps their own builds out of this one.
set(tesseron_fetched_headers)
if(NOT tesseron_boost)
  message(STATUS "tesseron: no Boost ${TESSERON_BOOST_MINIMUM} or newer found, fetching 1.90.0")
  FetchContent_Declare(tesseron_boost
    URL https://archives.boost.io/release/1.90.0/source/boost_1_90_0.tar.bz2
    URL_HASH SHA256=49551aff3b22cbc5c5a9ed3dbc92f0e23ea50a0f7325b0d198b705e8ee3fc305
    SOURCE_SUBDIR headers-only)
  FetchContent_MakeAvailable(tesseron_boost)
  list(APPEND tesseron_fetched_headers "${tesseron_boost_SOURCE_DIR}/boost")
endif()
if(NOT tesseron_json)
  message(STATUS "tesseron: no nlohmann/json ${TESSERON_JSON_MINIMUM} or newer found, fetching 3.12.0")
  FetchContent_Declare(tesseron_json
    URL https://github.com/nlohmann/json/releases/download/v3.12.0/json.tar.xz
    URL_HASH SHA256=42f6e95cad6ec532fd372391373363b62a14af6d771056dbfc86160e6dfff7aa
    SOURCE_SUBDIR headers-only)
  FetchContent_MakeAvailable(tesseron_json)
  list(APPEND tesseron_fetched_headers "${tesseron_json_SOURCE_DIR}/include/nlohmann")
endif()

# Fetched headers are installed here, where they shadow nobody else's.
set(tesseron_bundle_dir "${CMAKE_INSTALL_INCLUDEDIR}/tesseron/bundled")

function(tesseron_use_dependencies target)
  target_link_libraries(${target} PUBLIC Threads::Threads ${tesseron_boost} ${tesseron_json})
  foreach(headers IN LISTS tesseron_fetched_headers)
    cmake_path(GET headers PARENT_PATH root)
    target_include_directories(${target} SYSTEM PUBLIC
      "$<BUILD_INTERFACE:${root}>" "$<INSTALL_INTERFACE:${tesseron_bundle_dir}>")
  endforeach()
endfunction()
