#!/usr/bin/env bash
# Fetches the engine, and lays out its sources and its released classes as a Maven project would have them.
set -euo pipefail

mvn -q -B org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies -DoutputDirectory=lib -Dmdep.stripVersion

# unpack replaces a jar with its files.
unpack() {
	local jar=$PWD/$1 folder=$2
	mkdir -p "$folder"
	(cd "$folder" && jar xf "$jar")
	rm "$jar"
}

unpack lib/activiti-engine-sources.jar src/main/java
unpack lib/activiti-engine.jar target/classes
