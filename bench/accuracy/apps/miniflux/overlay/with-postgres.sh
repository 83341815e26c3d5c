#!/usr/bin/env bash
# Runs a command with TEST_DATABASE_URL naming a new PostgreSQL server, which listens only on a private socket.
#
# usage: with-postgres.sh COMMAND...
set -euo pipefail
unset "${!PG@}"
installed=(/usr/lib/postgresql/*/bin)
folder=$(mktemp -d)

# PostgreSQL refuses to run as root.
unprivileged=()
if [ "$(id -u)" = 0 ]; then
	chown 65534:65534 "$folder"
	unprivileged=(setpriv --reuid 65534 --regid 65534 --clear-groups)
fi

postgres_tool() {
	(cd "$folder" && "${unprivileged[@]}" "${installed[0]}/$1" "${@:2}" >/dev/null)
}

trap 'postgres_tool pg_ctl stop -D data -m immediate || true; rm -rf "$folder"' EXIT
postgres_tool initdb --no-sync -U miniflux -A trust -E UTF8 --locale C.UTF-8 data
postgres_tool pg_ctl start -D data -l log -o "-F -h '' -k $folder -c timezone=UTC"
TEST_DATABASE_URL="host=$folder user=miniflux dbname=postgres sslmode=disable" "$@"
