#!/bin/sh
# Runs a wheelyard command on the service's repository, as its user and with its settings.
set -eu
settings="@SYSCONFDIR@/wheelyard/settings"

if [ "$(id -u)" != 0 ]; then
    echo "wheelyard-admin: only root can read $settings; use sudo" >&2
    exit 1
fi
[ -r "$settings" ] || { echo "wheelyard-admin: $settings is missing" >&2 && exit 1; }
# As systemd does, this takes the values as text, and runs nothing that they hold.
assignments=$(tr '\r' '\n' <"$settings" | LC_ALL=C sed -E -e '1s/^\xEF\xBB\xBF//; s/^\s+//; s/\s+$//' \
    -e '/^[A-Za-z_]\w*\s*=/!d; s/\s*=\s*/=/' -e "s/^(\\w+=)([\"'])(.*)\\2\$/\\1\\3/")
while IFS= read -r assignment; do
    [ -z "$assignment" ] || export "${assignment?}"
done <<END
$assignments
END

program="@PREFIX@/bin/wheelyard"
if [ "${1:-}" = promote ]; then
    program="@PREFIX@/libexec/wheelyard/catalog"
elif [ -n "${WHEELYARD_REPLICA:-}" ] && [ "${1:-}" != serve ]; then
    echo "wheelyard-admin: this is a replica; run the command on the writer" >&2
    exit 1
fi

# systemd makes this folder only when the service first starts.
[ -e /var/lib/wheelyard ] || install -d -o wheelyard -g wheelyard -m 0700 /var/lib/wheelyard
exec setpriv --reuid wheelyard --regid wheelyard --init-groups "$program" "$@"
