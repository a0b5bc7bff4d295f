#!/usr/bin/env bash
# Installs the system packages that a task needs and that are missing.
#   deps.sh run       clang with OpenMP, to use lathe
#   deps.sh test      that, and the other compilers and build tools that the tests drive
#   deps.sh bench     clang with OpenMP and ThreadSanitizer, CMake and GNU time
#   deps.sh versions  the oldest and the newest clang that are supported
#   deps.sh platforms libc++, and the compiler and emulator for arm64
#   deps.sh lint      clang-format and clang-tidy, and the headers that they read
set -euo pipefail

# The version that is installed when the distribution has it comes first.
readonly versions=(19 22 21 20 18 17 16 15)

have() { command -v "$1" >/dev/null; }

# Prints the suffix, such as "-19" or "", of the first clang 15 or newer for which a check passes.
find_clang() {
  local suffix
  for suffix in "${versions[@]/#/-}" ""; do
    if have "clang$suffix" && (($("clang$suffix" -dumpversion | cut -d. -f1) >= 15)) && "$1" "clang$suffix"; then
      echo "$suffix"
      return
    fi
  done
  return 1
}

links_openmp() {
  printf '#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }\n' |
    "$1" -fopenmp -x c - -o /dev/null 2>/dev/null
}

links_openmp_and_sanitizers() {
  links_openmp "$1" && echo 'int main(void) { return 0; }' | "$1" -fsanitize=thread -x c - -o /dev/null 2>/dev/null
}

links_libcxx() {
  printf '#include <string>\nint main() {}\n' | "${1/clang/clang++}" -stdlib=libc++ -x c++ - -o /dev/null 2>/dev/null
}

links_boost_test() { echo 'int main() {}' | g++ -x c++ - -lboost_unit_test_framework -o /dev/null 2>/dev/null; }

has_header() { printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | g++ -E -x c++ - >/dev/null 2>&1; }

need_cpp_libraries() {
  has_header boost/beast.hpp || missing+=(libboost-dev)
  has_header nlohmann/json.hpp || missing+=(nlohmann-json3-dev)
}

# In package names, N stands for the LLVM version, which is chosen once apt knows what exists.
missing=()
case "${1:-}" in
run)
  find_clang links_openmp >/dev/null || missing+=(clang-N libomp-N-dev)
  ;;
test)
  find_clang links_openmp_and_sanitizers >/dev/null || missing+=(clang-N libomp-N-dev libclang-rt-N-dev)
  for tool in gcc g++ cmake meson patch cargo ccache autoconf; do
    have "$tool" || missing+=("$tool")
  done
  have chromium || have chromium-browser || have google-chrome || missing+=(chromium)
  have ninja || missing+=(ninja-build)
  has_header eigen3/Eigen/Core || missing+=(libeigen3-dev)
  has_header gtest/gtest.h || missing+=(libgtest-dev)
  has_header catch2/catch.hpp || has_header catch2/catch_test_macros.hpp || missing+=(catch2)
  has_header doctest/doctest.h || missing+=(doctest-dev)
  has_header fmt/format.h || missing+=(libfmt-dev)
  compgen -c llvm-mca >/dev/null || missing+=(llvm-N)
  links_boost_test || missing+=(libboost-test-dev)
  need_cpp_libraries
  ;;
bench)
  find_clang links_openmp_and_sanitizers >/dev/null || missing+=(clang-N libomp-N-dev libclang-rt-N-dev)
  have cmake || missing+=(cmake)
  env time -f %M true 2>/dev/null || missing+=(time)
  ;;
versions)
  for version in 15 22; do
    have "clang-$version" || missing+=("clang-$version")
  done
  ;;
platforms)
  find_clang links_libcxx >/dev/null || missing+=(libc++-N-dev libc++abi-N-dev)
  have aarch64-linux-gnu-g++ || missing+=(g++-aarch64-linux-gnu)
  have qemu-aarch64-static || missing+=(qemu-user-static)
  ;;
lint)
  for tool in clang-format clang-tidy; do
    "$(dirname "$0")/llvm-tool.sh" "$tool" --version >/dev/null 2>&1 || missing+=("$tool-N")
  done
  have g++ || missing+=(g++)
  need_cpp_libraries
  ;;
*)
  echo "usage: $0 run|test|bench|versions|platforms|lint" >&2
  exit 2
  ;;
esac
((${#missing[@]})) || exit 0

advise() {
  echo "Missing: ${missing[*]//-N/}. $1" >&2
  exit 1
}

if ! have apt-get; then
  have brew && advise 'Run: brew install llvm gcc cmake meson ccache autoconf ninja rust googletest catch2 doctest fmt boost eigen nlohmann-json, and put "$(brew --prefix llvm)/bin" on PATH'
  have pacman && advise "Run: sudo pacman -S clang openmp compiler-rt llvm gcc cmake meson ccache autoconf patch ninja rust gtest catch2 doctest fmt boost eigen nlohmann-json chromium"
  have dnf && advise "Run: sudo dnf install clang clang-tools-extra libomp-devel compiler-rt llvm gcc-c++ cmake meson ccache autoconf glibc-static patch ninja-build cargo gtest-devel catch-devel doctest-devel fmt-devel boost-devel eigen3-devel json-devel libasan libubsan libtsan chromium"
  advise "Install them, from LLVM 15 or newer, with your package manager."
fi
as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then
  have sudo || advise "Run as root: apt-get update && apt-get install ${missing[*]//-N/-${versions[0]}}"
  as_root=(sudo "${as_root[@]}")
fi

echo "Installing with apt: ${missing[*]//-N/}"
"${as_root[@]}" apt-get update -qq
# Versions of libomp exclude each other, so one that works already must stay.
current=$(find_clang links_openmp) || current=
for version in ${current#-} "${versions[@]}"; do
  packages=("${missing[@]//-N/-$version}")
  # Before it had a package of its own, the sanitizers' runtime came with clang.
  if ! apt-cache show "libclang-rt-$version-dev" >/dev/null 2>&1; then
    packages=("${packages[@]/libclang-rt-/libclang-common-}")
  fi
  if apt-get install --simulate "${packages[@]}" >/dev/null 2>&1; then
    exec "${as_root[@]}" apt-get install -y -qq -o DPkg::Lock::Timeout=600 --no-install-recommends "${packages[@]}"
  fi
done
advise "apt offers no LLVM 15 or newer here: install one from LLVM's own packages."
