#!/bin/sh
# Makes the manylinux wheel in dist/. Usage, from the top of the checkout:
# build.sh PROGRAM STATIC_LIBRARY...
set -eu
program=$1 tools=.cache/wheel-tools work=$PWD/build/wheel/work
shift

[ -d $tools ] || python3 -m venv $tools
$tools/bin/pip install --quiet --disable-pip-version-check -r deploy/wheel/requirements.txt
rm -rf "$work"
mkdir -p "$work/licenses"

# Debian's notices refer to these for the full texts.
cp -RL /usr/share/common-licenses "$work/licenses/"
{
    ldd "$program" | awk '$3 ~ /^\// { print $3 }'
    for library; do cc -print-file-name="$library"; done
} | while read -r file; do
    package=$(dpkg-query -S "*/$(basename "$(realpath "$file")")" | sed -n '1s/:.*//p')
    cp "/usr/share/doc/$package/copyright" "$work/licenses/$package.txt"
done

WHEEL_PROGRAM=$PWD/$program WHEEL_LICENSES=$work/licenses \
    $tools/bin/hatchling build -t wheel -d "$work"
PATH=$PWD/$tools/bin:$PATH auditwheel repair --plat "manylinux_2_34_$(uname -m)" -w dist \
    "$work"/*.whl 2>"$work/log" || { cat "$work/log" >&2 && exit 1; }
ls dist/wheelyard-*.whl
