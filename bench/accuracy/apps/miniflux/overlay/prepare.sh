#!/usr/bin/env bash
# Copies a module's source into the working folder, and downloads what the tests import.
#
# usage: prepare.sh MODULE@VERSION
set -euo pipefail
go mod download "$1"
cp -R --no-preserve=mode "$(go env GOMODCACHE)/$1/." .
# This unit test is never run here. It counts allocations, for which Rootline would leave every inlinable function unrecorded.
rm internal/reader/readingtime/readingtime_test.go
go list -deps -test ./internal/e2e >/dev/null
