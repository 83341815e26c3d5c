#!/usr/bin/env bash
# Compiles the engine's changed files into a folder that comes first on the class path, and the tests if they have changed.
#
# usage: build.sh [FILE...]
set -euo pipefail

compile() {
	javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -g -nowarn -proc:none -encoding UTF-8 -cp 'target/classes:lib/*' -d "$@"
}

tests=(src/test/java/workflows/*.java)
if ! sha256sum "${tests[@]}" | cmp -s - target/tests.sha256; then
	rm -rf target/test-classes
	compile target/test-classes "${tests[@]}"
	sha256sum "${tests[@]}" >target/tests.sha256
fi

rm -rf target/fault
if [ $# -gt 0 ]; then
	compile target/fault/classes "$@"
fi
