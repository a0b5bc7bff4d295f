#!/usr/bin/env bash
# Installs lathe with its shell completions and its systemd user unit, from an archive or a built checkout.
#   install.sh [--uninstall] [PREFIX]
# PREFIX is by default $PREFIX, else ~/.local, or /usr/local for root. Files go under $DESTDIR, if that is set.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
action=install
if [[ ${1:-} == --uninstall ]]; then
  action=uninstall
  shift
fi
if (($# > 1)) || [[ ${1:-} == -* ]]; then
  echo "usage: $0 [--uninstall] [PREFIX]" >&2
  exit 2
fi
prefix=${1:-${PREFIX:-}}
case $prefix in
'') if ((EUID == 0)); then prefix=/usr/local; else prefix=$HOME/.local; fi ;;
'~' | '~/'*) prefix=$HOME${prefix#'~'} ;; # Some shells leave the tilde in PREFIX=~/x.
/*) ;;
*) prefix=$PWD/$prefix ;;
esac
prefix=${prefix%/}
root=${DESTDIR:-}$prefix

readonly program=$root/bin/lathe unit=$root/share/systemd/user/lathe.service
readonly shells=(bash zsh fish)
readonly completions=("$root/share/bash-completion/completions/lathe" "$root/share/zsh/site-functions/_lathe" "$root/share/fish/vendor_completions.d/lathe.fish")

if [[ $action == uninstall ]]; then
  rm -f "$program" "$unit" "${completions[@]}"
  echo "Removed lathe from $root."
  exit
fi

built=$here/lathe
[[ -f $built ]] || built=$here/../bin/lathe
if ! "$built" --version >/dev/null; then
  echo "There is no lathe that runs here: run 'make build', or take the archive for $(uname -sm)." >&2
  exit 1
fi

# Replaces a file in one step, since a running lathe starts itself as the compiler wrapper.
put() {
  mkdir -p "$(dirname "$2")"
  cat >"$2.new"
  chmod "$1" "$2.new"
  mv -f "$2.new" "$2"
}

umask 022
put 755 "$program" <"$built"
for i in "${!shells[@]}"; do
  "$built" completion "${shells[i]}" | put 644 "${completions[i]}"
done
if [[ $prefix == *[\"\'\\]* ]]; then
  echo "The systemd unit was left out, since systemd starts no program with a quote or a backslash in its path." >&2
elif [[ $(uname) == Linux ]]; then
  template=$(<"$here/lathe.service")
  printf '%s\n' "${template%%@LATHE@*}${prefix//%/%%}/bin/lathe${template#*@LATHE@}" | put 644 "$unit"
fi

echo "Installed $program. Next: lathe doctor"
if [[ -z ${DESTDIR:-} && :$PATH: != *:"$prefix/bin":* ]]; then
  printf 'Its folder is not on PATH: export PATH=%q:"$PATH"\n' "$prefix/bin"
fi
