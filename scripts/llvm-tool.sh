#!/usr/bin/env bash
# Runs an LLVM tool such as clang-format. Versions differ in their verdicts, so 19 is preferred.
set -euo pipefail

for suffix in -19 -22 -21 -20 -18 -17 -16 -15 ""; do
  if command -v "$1$suffix" >/dev/null; then
    exec "$1$suffix" "${@:2}"
  fi
done
echo "$1 is not installed: run scripts/deps.sh lint" >&2
exit 1
