#!/bin/sh
# Installs the Debian packages that the given purposes need, where they are missing.
# Usage: install-packages.sh PURPOSE..., each the name of a list in packages/
set -eu

wanted=
for purpose; do
    wanted="$wanted $(awk '!/^#/ { print $1 }' "$(dirname "$0")/packages/$purpose" | xargs)"
done
if ! command -v dpkg-query >/dev/null; then
    [ "$*" != build ] || exec "$(dirname "$0")/name-packages.sh"
    echo "This is not Debian. Make sure that you have the equivalents of:$wanted" >&2
    exit 0
fi

missing=
for package in $wanted; do
    if ! dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed; then
        missing="$missing $package"
    fi
done
[ -n "$missing" ] || exit 0

echo "Installing missing Debian packages:$missing"
as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
if [ -n "$as_root" ] && ! command -v sudo >/dev/null; then
    echo "There is no sudo here. As root, run: apt-get install$missing" >&2
    exit 1
fi
# The lock keeps the recipes of a parallel make from running apt at the same time.
$as_root flock "$0" apt-get update -qq
# shellcheck disable=SC2086 # one word for each package
$as_root flock "$0" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends $missing >/dev/null
