#!/usr/bin/env bash
# Runs one batch insert with two versions of PostgreSQL's JDBC driver, under socketbench squeeze.
# Version 42.7.4 must deadlock, and 42.7.13 must not. It needs Linux, Maven and PostgreSQL's server.
set -euo pipefail
cd "$(dirname "$0")"

# Runs the insert with this version of the driver, and expects this exit code from squeeze.
try() {
  local driver=target/postgresql-$1.jar code=0
  # Nothing can be downloaded under squeeze, so fetch the driver first.
  [ -f "$driver" ] || mvn -B -q org.apache.maven.plugins:maven-dependency-plugin:3.9.0:copy \
    -Dartifact="org.postgresql:postgresql:$1" -DoutputDirectory=target

  echo "=== Driver $1"
  ../../socketbench squeeze -- ../postgres.sh 5432 \
    java -cp "$driver" src/main/java/example/InsertNotes.java \
    'jdbc:postgresql://127.0.0.1:5432/postgres?user=postgres' || code=$?
  echo "=== squeeze exited with $code"
  echo
  [ "$code" = "$2" ] || { echo "Expected exit code $2." >&2; exit 1; }
}

try 42.7.4 4
try 42.7.13 0
