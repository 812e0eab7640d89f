#!/usr/bin/env bash
# Builds FindItem and measures it beside a temporary PostgreSQL. It needs Maven and PostgreSQL's server.
# Options are passed on to socketbench run.
set -euo pipefail
cd "$(dirname "$0")"

mvn -B -q compile dependency:copy-dependencies
# The database must take 20 connections from each server at once.
POSTGRES_OPTIONS="-c max_connections=200" ../postgres.sh 54329 ../../socketbench run plan.yaml "$@"
