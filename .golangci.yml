version: "2"

run:
  build-tags: [suites]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/rootline/rootline]

linters:
  default: standard
  enable: [depguard, errorlint, lll, nolintlint, unconvert, wastedassign]
  exclusions:
    # Chiefly the error of closing what was only read.
    presets: [std-error-handling]
    rules:
      - path: _test\.go$|^internal/(scripted|testenv)/
        linters: [depguard, lll]
      # These programs make calls only so that they are recorded.
      - path: ^testdata/zoo/
        text: SA4017
  settings:
    lll:
      line-length: 140
    # What each folder may import of the project. docs/architecture.md has the same table.
    depguard:
      rules:
        alone:
          files: ["**/trace/*.go", "**/bpf/*.go", "**/internal/target/*.go", "**/internal/project/*.go"]
          deny: &project
            - pkg: github.com/rootline/rootline/
              desc: data flows one way; see docs/architecture.md
        targets:
          files: ["**/internal/target/*/*.go"]
          list-mode: lax
          deny: *project
          allow: [github.com/rootline/rootline/internal/target$]
        model-only:
          files: ["**/probes/event/*.go", "**/effect/*.go"]
          list-mode: lax
          deny: *project
          allow: [github.com/rootline/rootline/trace]
        effects:
          files: ["**/effect/*/*.go", "**/diagnose/rules/*.go"]
          list-mode: lax
          deny: *project
          allow: [github.com/rootline/rootline/effect, github.com/rootline/rootline/trace]
        batch:
          files: ["**/probes/batch/*.go"]
          list-mode: lax
          deny: *project
          allow: [github.com/rootline/rootline/probes/event, github.com/rootline/rootline/trace]
        diagnose:
          files: ["**/diagnose/*.go"]
          list-mode: lax
          deny: *project
          allow: [github.com/rootline/rootline/diagnose/rules, github.com/rootline/rootline/effect, github.com/rootline/rootline/trace]
        compare:
          files: ["**/diagnose/compare/*.go"]
          list-mode: lax
          deny: *project
          allow: [github.com/rootline/rootline/diagnose, github.com/rootline/rootline/effect, github.com/rootline/rootline/trace]
        sentences:
          files: ["**/bench/sentences/*.go", "!$test"]
          list-mode: lax
          deny: *project
          allow: [github.com/rootline/rootline/effect, github.com/rootline/rootline/trace]
        symbolize:
          files: ["**/symbolize/**"]
          list-mode: lax
          deny: *project
          allow: [github.com/rootline/rootline/symbolize, github.com/rootline/rootline/trace]
        probes:
          files: ["**/probes/**"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/rootline/rootline/bpf
            - github.com/rootline/rootline/internal/project
            - github.com/rootline/rootline/internal/target
            - github.com/rootline/rootline/probes
            - github.com/rootline/rootline/symbolize
            - github.com/rootline/rootline/trace
        # The spool and the probes inside a process build without BPF and on any processor. They get a probes.BPFTransport.
        without-bpf:
          files: ["**/probes/*.go", "**/probes/batch/**", "**/probes/inside/**", "**/probes/python/**", "**/probes/jvm/**"]
          deny:
            - pkg: github.com/rootline/rootline/bpf
              desc: use the probes.BPFTransport of the session
            - pkg: github.com/rootline/rootline/probes/bpftransport
              desc: use the probes.BPFTransport of the session
            - pkg: github.com/cilium/ebpf
              desc: use the probes.BPFTransport of the session
        collector:
          files: ["**/collector/**"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/rootline/rootline/collector
            - github.com/rootline/rootline/effect
            - github.com/rootline/rootline/probes/event
            - github.com/rootline/rootline/trace
        render:
          files: ["**/render/**"]
          list-mode: lax
          deny: *project
          allow: [github.com/rootline/rootline/diagnose, github.com/rootline/rootline/effect, github.com/rootline/rootline/render, github.com/rootline/rootline/trace]
        experiment:
          files: ["**/internal/experiment/**"]
          list-mode: lax
          deny: *project
          allow: [github.com/rootline/rootline/diagnose, github.com/rootline/rootline/probes$, github.com/rootline/rootline/trace]
        overhead:
          files: ["**/internal/overhead/**"]
          list-mode: lax
          deny: *project
          allow: [github.com/rootline/rootline/collector, github.com/rootline/rootline/internal/project, github.com/rootline/rootline/trace]
        workflow:
          files: ["**/internal/workflow/**"]
          deny:
            - pkg: github.com/rootline/rootline/agents
            - pkg: github.com/rootline/rootline/cmd
        # The other jobs build on record, which knows none of them.
        record:
          files: ["**/internal/workflow/record/*.go"]
          list-mode: lax
          deny:
            - pkg: github.com/rootline/rootline/internal/workflow/
              desc: the other jobs build on record, and not the reverse
          allow:
            - github.com/rootline/rootline/internal/workflow/destination
            - github.com/rootline/rootline/internal/workflow/runtimes
            - github.com/rootline/rootline/internal/workflow/version
        # What is particular to a runtime is reached through probes.Runtime, and one list names the runtimes.
        one-list:
          files: ["**/internal/**", "**/probes/*.go", "**/probes/inside/**", "!**/internal/workflow/runtimes/*.go"]
          deny:
            - pkg: github.com/rootline/rootline/probes/golang
              desc: add what is needed to probes.Runtime or probes.Language
            - pkg: github.com/rootline/rootline/probes/jvm
              desc: add what is needed to probes.Runtime or probes.Language
            - pkg: github.com/rootline/rootline/probes/python
              desc: add what is needed to probes.Runtime or probes.Language
        command:
          files: ["**/cmd/rootline/**", "**/agents/**"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/rootline/rootline/agents
            - github.com/rootline/rootline/diagnose
            - github.com/rootline/rootline/effect
            - github.com/rootline/rootline/internal/workflow
            - github.com/rootline/rootline/probes$
            - github.com/rootline/rootline/render
            - github.com/rootline/rootline/trace
