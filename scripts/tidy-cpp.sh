#!/usr/bin/env bash
# Runs clang-tidy on the C++ host library, or with "programs" on its examples and tests.
set -euo pipefail
cd "$(dirname "$0")/../sdk/cpp"

tidy() {
  ../../scripts/llvm-tool.sh clang-tidy --quiet --config-file .clang-tidy "$@" -- -std=c++20 -Wall -Wextra \
    -I "$PWD/include" -DBOOST_ASIO_HAS_CO_AWAIT=1 -DBOOST_ASIO_HAS_STD_COROUTINE=1
}

if [[ ${1:-} == programs ]]; then
  tidy "$PWD"/examples/*.cpp "$PWD"/tests/*.cpp
else
  # Nearly all the time goes into Boost's headers, so they are read once. The file must lie in
  # the checkout to inherit its .clang-tidy.
  mkdir -p ../../bin/cpp
  printf '#include "%s"\n' "$PWD"/src/*.cpp >../../bin/cpp/library.cpp
  tidy ../../bin/cpp/library.cpp
fi
