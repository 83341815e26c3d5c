#!/usr/bin/env bash
# Copies a module's source into the working folder, and downloads what the tests import.
#
# usage: prepare.sh MODULE@VERSION
set -euo pipefail
go mod download "$1"
cp -R --no-preserve=mode "$(go env GOMODCACHE)/$1/." .
go list -deps -test ./internal/e2e >/dev/null
