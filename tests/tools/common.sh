# shellcheck shell=bash
# What ./dev and the installers of test servers share.

LASTCALL_TOOLS=${LASTCALL_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/lastcall/tools}
export LASTCALL_TOOLS

say() { printf '==> %s\n' "$*" >&2; }

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# apt_install PACKAGE...: installs those that are missing.
apt_install() {
  local package missing=()
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "installing ${missing[*]}"
  as_root apt-get -qq update >&2 || say "some package lists could not be updated; trying with the rest"
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -y -o DPkg::Lock::Timeout=600 --no-install-recommends install "${missing[@]}" >&2
}

# conda_install NAME SPEC...: makes $LASTCALL_TOOLS/NAME from conda-forge. With no conda client it says so and
# installs nothing; the tests that need NAME are then left out.
conda_install() {
  local name=$1 prefix=$LASTCALL_TOOLS/$1 client
  shift
  [ "$(cat "$prefix/.specs" 2>/dev/null)" != "$*" ] || return 0
  if ! client=$(type -P micromamba || type -P mamba || type -P conda); then
    say "leaving out the tests that need $name: install micromamba, mamba or conda to run them"
    return 0
  fi
  say "installing $*"
  rm -rf "$prefix"
  "$client" create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >&2
  echo "$*" >"$prefix/.specs"
}
