#!/bin/sh
# Fails if something that the build needs is missing, and names the packages for this system.
set -eu

if command -v dnf >/dev/null; then
    column=2 install="dnf install" hint=" (RHEL has some of them in EPEL and CRB)"
elif command -v pacman >/dev/null; then
    column=3 install="pacman -S" hint=
elif command -v apt-get >/dev/null; then
    column=1 install="apt-get install" hint=
else
    column=1 install="" hint=", install what Debian calls"
fi

is_here() {
    case $1 in
    *.h)
        # shellcheck disable=SC2086 # the flags are several words
        printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" |
            ${CC:-cc} ${CPPFLAGS:-} -E - >/dev/null 2>&1
        ;;
    *) command -v "$1" >/dev/null ;;
    esac
}

missing=$(awk -v column="$column" '!/^#/ { print $column, $4 }' "$(dirname "$0")/packages/build" |
    while read -r package probe; do
        is_here "$probe" || echo "$package"
    done | sort -u | xargs)
command -v make >/dev/null || missing="make $missing"
[ -n "$missing" ] || exit 0
echo "Building wheelyard needs more packages. As root$hint: ${install:+$install }$missing" >&2
exit 1
