#!/usr/bin/env bash
# Builds an archive for each platform, and their checksums, in dist/.
#   dist.sh VERSION OS/ARCH...
set -euo pipefail
cd "$(dirname "$0")/.."

version=$1
shift
if [[ ! $version =~ ^[A-Za-z0-9][A-Za-z0-9._+-]*$ ]]; then
  echo "The version '$version' cannot be part of a file's name: give another, as in make dist VERSION=1.0.0" >&2
  exit 2
fi
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
owner=(--uid 0 --gid 0)
[[ $(tar --version) != *GNU* ]] || owner=(--owner 0 --group 0)

mkdir -p dist
archives=()
for platform in "$@"; do
  name=lathe-$version-${platform/\//-}
  echo "Building dist/$name.tar.gz"
  mkdir "$stage/$name"
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
    go build -trimpath -ldflags "-s -w -X lathe/internal/base/version.release=$version" -o "$stage/$name/lathe" ./cmd/lathe
  cp -R packaging/install.sh packaging/lathe.service LICENSE README.md docs examples "$stage/$name"
  tar -C "$stage" "${owner[@]}" --numeric-owner --exclude .discopop -czf "dist/$name.tar.gz" "$name"
  archives+=("$name.tar.gz")
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum "${archives[@]}"; else shasum -a 256 "${archives[@]}"; fi >SHA256SUMS
