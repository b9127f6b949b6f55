# shellcheck shell=bash
# A private apt in the cache. It uses the host's mirror, proxy and Debian keyring, and changes nothing on the host.

LASTCALL_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/lastcall
apt_root=$LASTCALL_CACHE/apt

debian_name() { dpkg-architecture -t "$1-linux-gnu" -q DEB_HOST_ARCH 2>/dev/null; }

private_apt() {
  local program=$1
  shift
  "apt-$program" -c "$apt_root/apt.conf" "$@"
}

# host_mirror SUITE: where the host gets that suite, or nothing.
host_mirror() {
  # shellcheck disable=SC2016 # apt expands these
  apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
    awk -v suite="$1" '$1 == suite && !found++ { print $2 }'
}

private_apt_update() {
  local mirror security options='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
  mirror=$(host_mirror bookworm)
  security=$(host_mirror bookworm-security)
  if [ -z "$mirror" ]; then
    say "apt has no source for bookworm: the static build needs Debian 12"
    return 1
  fi

  mkdir -p "$apt_root"/{lists/partial,cache/archives/partial,downloads,empty}
  {
    printf '%s\n' {deb,deb-src}" $options $mirror bookworm main" "deb-src $options $mirror "trixie{,-backports}" main"
    [ -z "$security" ] || printf '%s\n' {deb,deb-src}" $options $security bookworm-security main" \
      "deb-src $options $security trixie-security main"
  } >"$apt_root/sources.list"
  cat >"$apt_root/apt.conf" <<EOF
#clear APT::Update;
#clear APT::Architectures;
#clear APT::Default-Release;
APT::Architectures { "amd64"; "arm64"; };
APT::Sandbox::User "$(id -un)";
Acquire::AllowInsecureRepositories "false";
APT::Get::AllowUnauthenticated "false";
Acquire::Languages "none";
Acquire::Retries "3";
Dir::Cache "$apt_root/cache";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::State::lists "$apt_root/lists";
Dir::State::status "/dev/null";
Dir::Etc::sourcelist "$apt_root/sources.list";
Dir::Etc::sourceparts "$apt_root/empty";
Dir::Etc::preferences "/dev/null";
Dir::Etc::preferencesparts "$apt_root/empty";
EOF
  private_apt get -qq update || say "the package lists could not be updated; trying with the cached ones"
}

# newest_source NAME/SUITE: prints NAME=VERSION, for the newer of that suite's and its security updates'.
newest_source() {
  local version newest=
  for version in $(private_apt cache madison "${1%/*}" |
    awk -v name="${1%/*}" -v suite="^${1#*/}(-security)?/" '$1 == name && $NF == "Sources" && $(NF - 1) ~ suite { print $3 }'); do
    if dpkg --compare-versions "$version" gt "$newest"; then newest=$version; fi
  done
  [ -n "$newest" ] || { say "the apt mirror has no source of $1"; return 1; }
  echo "${1%/*}=$newest"
}

# fetch download|source ARGUMENT...: brings what is not yet cached, and prints the path of each file. apt checks
# every file, cached or new, against the signed lists.
fetch() (
  local options=()
  [ "$1" != source ] || options=(--download-only --only-source)
  cd "$apt_root/downloads" || exit
  private_apt get -qq "${options[@]}" "$@" >&2 || exit
  cd ../empty || exit
  private_apt get -qq --print-uris "${options[@]}" "$@" |
    awk -v folder="$apt_root/downloads" '/^\047/ { print folder "/" $2 }' | LC_ALL=C sort
)
