#!/usr/bin/env bash
# Builds the service and runs the plan. It needs Maven, and Java 25 on the PATH.
# Options are passed on to socketbench run.
set -euo pipefail
cd "$(dirname "$0")"

mvn -B -q package
../../socketbench run plan.yaml "$@"
