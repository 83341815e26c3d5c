VERSION ?= $(shell git describe --always --dirty 2>/dev/null || echo unknown)
# Recording needs root. The go command must stay on PATH for it.
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo env PATH="$$PATH")

.PHONY: build demo test lint generate check-generated matrix bench suites clean

build:
	CGO_ENABLED=0 go build -trimpath -o bin/rootline \
		-ldflags '-X github.com/rootline/rootline/internal/workflow.version=$(VERSION)' ./cmd/rootline

# One test of the demo fails, so the run exits with 1.
demo: build
	cd testdata/payments && { $(AS_ROOT) ../../bin/rootline run -- go test ./...; test $$? -eq 1; }

test:
	scripts/test ./...

lint:
	scripts/lint

# Needs clang-14, lld-14, llvm-14 and libbpf-dev.
generate:
	go generate ./bpf
	go test ./probes/batch -run Header -update
	scripts/python-probe

check-generated: generate
	git diff --exit-code -- 'bpf/*_bpfel.*' probes/batch/c/format.h '*.so'

matrix:
	scripts/matrix

bench:
	go test ./e2e -run '^$$' -bench . -benchtime 5x -timeout 60m

suites:
	scripts/test ./e2e -tags suites -run PublicSuites -timeout 60m

clean:
	rm -rf bin
