#!/bin/sh
# Serves ./data on the given address, and caches the index that this machine's pip uses.
set -eu

# pip's help shows the index URL in force, whether from its environment, its files or its default.
pip_index() {
    COLUMNS=2000 python3 -m pip install --help 2>/dev/null |
        sed -n 's/.*--index-url .*(default:\{0,1\} \([^ )]*\)).*/\1/p' | head -n 1
}

if [ -z "${WHEELYARD_UPSTREAM+set}" ]; then
    WHEELYARD_UPSTREAM=$(pip_index)
    case $WHEELYARD_UPSTREAM in
    *@* | *"://$1/"* | *"://localhost:${1##*:}/"* | file:* | /* | "")
        echo "pip's index holds credentials, is local, or is unknown, so there is no upstream." >&2
        echo "Set WHEELYARD_UPSTREAM to name one." >&2
        WHEELYARD_UPSTREAM=
        ;;
    esac
fi
export WHEELYARD_UPSTREAM
exec build/wheelyard serve --data "${WHEELYARD_DATA:-data}" --listen "$1"
