#!/usr/bin/env bash
# Runs a command for which every clang on PATH is one major version: with-clang.sh 15 go test ./...
# Debian's OpenMP packages exclude each other, so that version borrows the installed library.
set -euo pipefail

if (($# < 2)) || ! cc=$(command -v "clang-$1") || ! cxx=$(command -v "clang++-$1"); then
  echo "usage: $0 VERSION COMMAND..., with clang-VERSION on PATH (scripts/deps.sh versions installs it)" >&2
  exit 2
fi
shift
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
mkdir "$dir/bin" "$dir/openmp"

for name in $({ compgen -c clang && echo clang; } | grep -E '^clang(-[0-9]+)?$' | sort -u); do
  if command -v "$name" >/dev/null; then
    header=$("$name" -print-resource-dir)/include/omp.h
    if [[ -f $header ]]; then
      ln -sf "$header" "${header%/clang/*}/libomp.so" "$dir/openmp/"
    fi
  fi
  for pair in "$name:$cc" "${name/clang/clang++}:$cxx"; do
    printf '#!/bin/bash\nexport CPATH=%q${CPATH:+:$CPATH} LIBRARY_PATH=%q${LIBRARY_PATH:+:$LIBRARY_PATH}\nexec %q "$@"\n' \
      "$dir/openmp" "$dir/openmp" "${pair#*:}" >"$dir/bin/${pair%%:*}"
  done
done
chmod +x "$dir"/bin/*
LATHE_TEST_BORROWS_OPENMP=1 PATH=$dir/bin:$PATH "$@"
