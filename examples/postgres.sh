#!/usr/bin/env bash
# Runs a command beside a temporary PostgreSQL database, and deletes the database afterwards.
#
#   postgres.sh PORT COMMAND...
#
# The database is at jdbc:postgresql://127.0.0.1:PORT/postgres?user=postgres, with no password.
# The script exits with the command's exit code. POSTGRES_OPTIONS adds options for the server,
# such as "-c max_connections=300".
set -euo pipefail

fail() {
  echo "postgres.sh: $1" >&2
  exit 2
}

[[ $# -ge 2 && $1 =~ ^[0-9]+$ ]] || fail "usage: postgres.sh PORT COMMAND..."
port=$1
shift

# Debian and Red Hat keep the server's programs off the PATH.
pg_ctl=$(command -v pg_ctl || ls -v /usr/lib/postgresql/*/bin/pg_ctl /usr/pgsql-*/bin/pg_ctl 2>/dev/null | tail -n 1) || true
[ -n "$pg_ctl" ] || fail "cannot find pg_ctl. Install PostgreSQL's server, or put its programs on the PATH."

folder=$(mktemp -d)
as_owner=()

control() (cd "$folder" && "${as_owner[@]}" "$pg_ctl" --pgdata data "$@" >>"$folder/output" 2>&1)

trap 'control stop --mode immediate || true; rm -rf "$folder"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

# PostgreSQL refuses to run as root.
if [ "$(id -u)" = 0 ]; then
  chown nobody "$folder"
  as_owner=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi

if ! control init --options "--username postgres --auth trust --no-sync --locale C --encoding UTF8" ||
  ! control start --options "-h 127.0.0.1 -p $port -k '' -c fsync=off ${POSTGRES_OPTIONS:-}"; then
  tail "$folder/output" >&2
  fail "PostgreSQL did not start."
fi

"$@"
