#!/bin/sh
# Installs lastcall from a checked package, enables it and starts it. It never waits for the start, so user data
# can run it.
set -eu
umask 022

usage() {
  cat <<'EOF'
usage: install.sh --package LOCATION --sha256 HEX [--no-start]

  --package   a .deb, .rpm or .tar.gz: a file, an https:// URL, or an s3:// URL (needs the AWS CLI)
  --sha256    its checksum, from SHA256SUMS
  --no-start  enable the service but do not start it, as in an image build
EOF
}

fail() { echo "install.sh: $*" >&2; exit 1; }
bad_usage() { echo "install.sh: $*" >&2; usage >&2; exit 2; }

# At first boot the network, the role's credentials or the package database's lock may be a moment away.
retry() {
  for pause in 1 2 4 8 16; do
    if "$@"; then return; fi
    sleep "$pause"
  done
  "$@"
}

fetch() {
  case $location in
    https://*) retry curl -fsSL --proto '=https' --connect-timeout 10 --max-time 300 -o "$package" "$location" ;;
    s3://*)
      command -v aws >/dev/null || fail "an s3:// location needs the AWS CLI"
      retry aws s3 cp --only-show-errors "$location" "$package"
      ;;
    *) cp -- "$location" "$package" ;;
  esac
}

install_deb() {
  [ "$(dpkg-deb -f "$package" Architecture)" = "$(dpkg --print-architecture)" ] || fail "$wrong_machine"
  retry dpkg --force-confold --install "$package"
}

install_rpm() {
  [ "$(rpm -qp --qf '%{ARCH}' "$package")" = "$(uname -m)" ] || fail "$wrong_machine"
  retry rpm --upgrade --replacepkgs --oldpackage "$package"
}

install_tarball() {
  mkdir "$work/tree"
  tar -xzf "$package" -C "$work/tree" --strip-components 1
  tar -tzf "$package" | grep -q "^lastcall-[^/]*-$(uname -m)/usr/bin/lastcall$" || fail "$wrong_machine"
  # tar replaces a running binary safely, and can leave the user's configuration and folders as they are.
  tar -cf - -C "$work/tree" usr | tar -xf - -C / --no-overwrite-dir --keep-directory-symlink
  tar -cf - -C "$work/tree" etc | tar -xf - -C / --skip-old-files --keep-directory-symlink
}

location='' sha256='' start=yes
while [ $# -gt 0 ]; do
  case $1 in
    --package | --sha256)
      [ $# -ge 2 ] || bad_usage "$1 needs a value"
      if [ "$1" = --package ]; then location=$2; else sha256=$(printf %s "$2" | tr A-F a-f); fi
      shift
      ;;
    --no-start) start=no ;;
    -h | --help) usage; exit ;;
    *) bad_usage "unknown argument $1" ;;
  esac
  shift
done

[ -n "$location" ] || bad_usage "--package is required"
printf %s "$sha256" | grep -Eqx '[0-9a-f]{64}' || bad_usage "--sha256 must be 64 hexadecimal digits"
case $location in
  https://*) name=${location%%\?*} ;; # a presigned URL ends in a query
  s3://*) name=$location ;;
  *://*) bad_usage "the location must be a file, https:// or s3://" ;;
  *) name=$location ;;
esac
case $name in
  *.deb) kind=deb ;;
  *.rpm) kind=rpm ;;
  *.tar.gz) kind=tarball ;;
  *) bad_usage "the package must be a .deb, .rpm or .tar.gz" ;;
esac
[ "$(id -u)" -eq 0 ] || fail "run this as root"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
package=$work/lastcall.$kind
wrong_machine="$name is not lastcall for $(uname -m)"

fetch || fail "cannot fetch $name"
actual=$(sha256sum <"$package" | cut -d' ' -f1)
[ "$actual" = "$sha256" ] || fail "$name has the checksum $actual, not $sha256; nothing was installed"

# Starting is decided below, the same way for each kind of package.
export LASTCALL_NO_START=1
"install_$kind"

if ! command -v systemctl >/dev/null; then
  echo "lastcall is installed. There is no systemd here: have your supervisor start 'lastcall run'."
  exit
fi
systemctl --quiet --no-reload enable lastcall.service
if [ -d /run/systemd/system ]; then systemctl daemon-reload; else start=no; fi
if [ "$start" = yes ]; then
  # That unit lets running hooks end first. An older package does not have it.
  { systemctl --quiet is-active lastcall.service && systemctl --no-block start lastcall-restart.service 2>/dev/null; } ||
    systemctl --no-block restart lastcall.service
  echo "lastcall is installed and starting. Check it with 'lastcall doctor'."
else
  echo "lastcall is installed, and starts at the next boot."
fi
