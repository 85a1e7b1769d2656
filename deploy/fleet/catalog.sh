#!/bin/sh
# Moves the catalog between the machines of a fleet, with Litestream.
#   replicate   on the writer: sends each change to the store
#   follow      on a replica: keeps a copy, which catalog.sqlite is a link to
#   promote     on a stopped replica: puts the newest catalog of the store in place of that link
set -eu
umask 077
config="@SYSCONFDIR@/wheelyard/litestream.yml"
oldest_litestream=0.5.16

fail() {
    echo "wheelyard: $*" >&2
    exit 1
}

for name in DATA CATALOG_URL S3_ACCESS_KEY S3_SECRET_KEY; do
    [ -n "$(printenv "WHEELYARD_$name")" ] || fail "set WHEELYARD_$name in ${config%/*}/settings"
done
data=$WHEELYARD_DATA catalog=$WHEELYARD_DATA/catalog.sqlite
export AWS_EC2_METADATA_DISABLED=true
# Litestream's S3 client does not start while this is set.
unset AWS_CA_BUNDLE

check_litestream() {
    cure="install Litestream $oldest_litestream or later"
    command -v litestream >/dev/null || fail "litestream is not on the PATH; $cure"
    version=$(litestream version | sed -n '1s/^v\?\([0-9]\+\.[0-9]\+\.[0-9]\+\).*/\1/p')
    printf '%s\n' "$oldest_litestream" "$version" | sort --version-sort --check=quiet && return
    cause="Litestream ${version:-of an unknown version} may leave commits out of the replicas"
    [ "${WHEELYARD_ALLOW_OLD_LITESTREAM:-}" = true ] ||
        fail "$cause; $cure, or accept that with WHEELYARD_ALLOW_OLD_LITESTREAM=true"
    echo "wheelyard: $cause; $cure" >&2
}

remove_copies_but() {
    for folder in "$data"/copy-*; do
        [ "${folder##*/}" = "${1%/*}" ] || rm -rf "$folder"
    done
}

begin_copy() {
    # SQLite would apply a log that was left behind to the next catalog of that name.
    if [ -s "$catalog-wal" ] || { [ -e "$catalog" ] && [ ! -L "$catalog" ]; }; then
        fail "$data holds a writer's catalog; move catalog.sqlite* away to make this a replica"
    fi
    mkdir -p "$data"
    exec 9<"$data"
    flock -n 9 || fail "the catalog is being followed; stop wheelyard-follow first"
    remove_copies_but "$(readlink "$catalog")"
    copy=$(mktemp -d "$data/copy-XXXXXX")/catalog.sqlite
}

link_when_restored() {
    until [ -e "$copy" ]; do
        kill -0 $$ 2>/dev/null || return
        sleep 0.2
    done
    ln -sfn "${copy#"$data"/}" "$catalog.new"
    mv -T "$catalog.new" "$catalog"
    # Requests that began on the old copy need a moment to end.
    sleep 5
    ! kill -0 $$ 2>/dev/null || remove_copies_but "${copy#"$data"/}"
}

check_litestream
case ${1:-} in
replicate)
    [ ! -L "$catalog" ] || fail "$catalog is a replica's copy; run 'wheelyard-admin promote' first"
    exec litestream replicate -config "$config"
    ;;
follow)
    # Litestream cannot resume, so each start makes a new copy. The old one serves until then.
    begin_copy
    # Redirecting the call alone would keep a copy of the descriptor, and so the lock.
    (exec 9<&- && link_when_restored) &
    exec litestream restore -config "$config" -f -follow-interval 500ms -o "$copy" "$catalog"
    ;;
promote)
    begin_copy
    litestream restore -config "$config" -integrity-check full -o "$copy" "$catalog"
    rm -rf "$data/.catalog.sqlite-litestream"
    mv -T "$copy" "$catalog"
    sync "$data"
    remove_copies_but ""
    echo "This machine now has the writer's catalog. Before starting it, remove WHEELYARD_REPLICA,"
    echo "set WHEELYARD_HEARTBEAT=true, and give every machine a new WHEELYARD_CATALOG_URL."
    ;;
*) fail "usage: $0 replicate|follow|promote" ;;
esac
