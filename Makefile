VERSION ?= $(shell git describe --always --dirty 2>/dev/null || echo unknown)

PREFIX ?= /usr/local

.PHONY: agent build install uninstall dist demo check test fuzz lint generate check-generated matrix bench accuracy suites clean

AGENT := probes/jvm/built/rootline-agent.jar
PACKAGES := agents bpf cmd collector diagnose effect internal probes render symbolize trace

build: agent
	CGO_ENABLED=0 go build -trimpath -o bin/rootline \
		-ldflags '-X github.com/rootline/rootline/internal/workflow/version.version=$(VERSION)' ./cmd/rootline

agent: $(AGENT)

# Java would take the home folder from the list of users, where a sandbox's user may have none.
$(AGENT): probes/jvm/agent/pom.xml $(shell find probes/jvm/agent/src/main)
	@if command -v mvn >/dev/null; then \
		rm -rf probes/jvm/agent/target && \
			MAVEN_OPTS="-Duser.home=$$HOME $$MAVEN_OPTS" mvn -q -B -Dstyle.color=never -f probes/jvm/agent/pom.xml package; \
	else \
		echo "Maven is not installed, so this build will not record JVMs."; \
	fi

# Only a binary that is missing or out of date is built for install, so that root needs no Go after `make`.
bin/rootline: go.mod go.sum $(shell find $(PACKAGES) -type f ! -path '*/agent/target/*' ! -path '*/testdata/*' ! -path '*/__pycache__/*')
	$(MAKE) build

install: bin/rootline
	install -D -m 755 bin/rootline "$(DESTDIR)$(PREFIX)/bin/rootline"

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/rootline"

dist: agent
	@$(MAKE) -s -q $(AGENT) || { echo "A release needs the JVM agent. Install Maven and a JDK." >&2; exit 1; }
	GOOS=linux GOARCH=amd64 $(MAKE) build
	scripts/dist $(VERSION)

demo: build
	scripts/demo

check: lint agent
	scripts/test $$(go list ./... | grep -v '/e2e$$')

test: agent
	scripts/test ./...

fuzz:
	scripts/fuzz $(FUZZTIME)

lint:
	scripts/lint

# Needs clang-14, lld-14, llvm-14 and libbpf-dev.
generate:
	go generate ./bpf
	go test ./probes/batch -run Generated -update
	scripts/native

check-generated: generate
	git diff --exit-code -- 'bpf/*_bpfel.*' probes/batch/c/format.h '*/Format.java' '*/_rootline/limits.py' '*.so'

matrix: agent
	scripts/matrix

bench: agent
	go run ./bench/cost $(FLAGS)

accuracy: build
	go run ./bench/accuracy $(FLAGS)

suites: agent
	scripts/test ./e2e -tags suites -run PublicSuites -timeout 60m

clean:
	rm -rf bin dist $(AGENT) probes/jvm/agent/target
