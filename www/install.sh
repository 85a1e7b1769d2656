#!/bin/sh
# Finds the Python to install into, and hands over to install.py, whose options it takes.
# It is one { block }, so that a download that was cut short runs nothing.
{
set -u
base=BASE_URL_GOES_HERE
python='' previous='' bundles_only=''

fail() {
    printf 'install.sh: %s\nNothing was changed.\n' "$*" >&2
    exit 1
}

for argument in "$@"; do
    [ "$previous" != --python ] || python=$argument
    case $argument in
    --python=*) python=${argument#*=} ;;
    --bundles-only) bundles_only=1 ;;
    esac
    previous=$argument
done
python=$(command -v "${python:-python3}" || command -v "${python:-python}") ||
    { [ -n "$bundles_only" ] && python=$(command -v python3 || command -v python); } ||
    fail "that Python is not there; name one with --python"

work=$(mktemp -d) || fail "cannot make a temporary folder"
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM
# The token is in a file, where other users cannot see it.
printf '%s\n' "${WHEELYARD_TOKEN:+user = __token__:$WHEELYARD_TOKEN}" >"$work/curl"
curl -fsS -g -K "$work/curl" -o "$work/install.py" "$base/install.py" </dev/null ||
    fail "cannot download $base/install.py; a private server's token goes in WHEELYARD_TOKEN"
"$python" "$work/install.py" "$@" --python= </dev/null
}
