package main

var (
	pythonCall  = benchmark{"./e2e", "PythonCall", 3}
	pythonSuite = benchmark{"./e2e", "PythonSuite", 2}
	longSuite   = benchmark{"./e2e", "LongSuite", 1}
	jvmCall     = benchmark{"./e2e", "JVMCall", 3}
	flask       = benchmark{"./e2e", "Service/flask", 1}
	spring      = benchmark{"./e2e", "Service/spring", 1}
	goService   = benchmark{"./e2e", "Service/go", 1}
	ceiling     = benchmark{"./e2e", "Service/ceiling", 1}
	goCall      = benchmark{"./e2e", "GoCall", 4}
	collector   = benchmark{"./e2e", "Collector", 3}
	start       = benchmark{"./e2e", "Start", 20}
	diagnose    = benchmark{"./e2e", "Diagnose", 3}
	tree        = benchmark{"./e2e", "Tree", 3}
	release     = benchmark{"./e2e", "BesideRelease", 3}
)

var rows = []row{
	{"python", "Python, every call kept", "A call costs at most 1/10 of viztracer's with values, and 1/100 of AppMap's", func(s *check) {
		for _, library := range []string{"jinja2", "marshmallow"} {
			micro := func(unit string) float64 { return s.figure(pythonCall, library, unit) / 1000 }
			ours, viztracer, appMap := micro("ns/call"), micro("viztracer-ns/call"), micro("appmap-ns/call")
			s.addLine("%s: %v µs, 1/%v of viztracer's %v µs and 1/%v of AppMap's %v µs",
				library, ours, s.atLeast(10, viztracer/ours), viztracer, s.atLeast(100, appMap/ours), appMap)
		}
	}},
	{"suites", "Python suites, default budget", "From 3.12 on, at most 1.25 times their time under coverage.py's C tracer", func(s *check) {
		for _, name := range []string{"click", "marshmallow", "flask"} {
			s.addLine("%s: %v times on 3.13 (%v by the clock), and %v on 3.11", name,
				s.atMost(1.25, s.figure(pythonSuite, "3.13/"+name, "cpu-ratio")),
				s.figure(pythonSuite, "3.13/"+name, "wall-ratio"), s.figure(pythonSuite, "3.11/"+name, "cpu-ratio"))
		}
	}},
	{"long-suite", "5,000 tests with one late failure", "That test keeps its full detail, and the recording is under 100 MB", func(s *check) {
		s.addLine("%v MB", s.atMost(100, s.figure(longSuite, "", "MB")))
	}},
	{"jvm", "JVM, every call kept", "A call costs at most 1/50 of AppMap's", func(s *check) {
		ours, appMap := s.figure(jvmCall, "", "ns/call")/1000, s.figure(jvmCall, "", "appmap-ns/call")/1000
		s.addLine("%v µs, 1/%v of AppMap's %v µs", ours, s.atLeast(50, appMap/ours), appMap)
		s.addLine("With the default budget: %v µs", s.figure(jvmCall, "", "budgeted-ns/call")/1000)
	}},
	serviceRow("flask", "Flask", flask),
	serviceRow("spring", "Spring Boot", spring),
	serviceRow("go-service", "A Go service, probed from inside,", goService),
	{"ceiling", "That service under `--max-overhead 5%`", "The same", func(s *check) {
		s.addLine("%v times, with %v%% of the requests kept",
			s.atMost(1.15, s.figure(ceiling, "", "cpu-ratio")), 100*s.figure(ceiling, "", "kept"))
	}},
	{"go-inside", "Go from inside, every call kept", "At most 1/30 of the cost through uprobes", func(s *check) {
		ours := s.figure(goCall, "", "inside-ns/call")
		s.addLine("%v µs, 1/%v", ours/1000, s.atLeast(30, s.figure(goCall, "", "uprobes-ns/call")/ours))
		s.addLine("With the default budget: %v µs", s.figure(goCall, "", "budgeted-ns/call")/1000)
	}},
	{"go-uprobes", "Go through uprobes", "At most 1.3 times the cost of empty probes on the same sites", func(s *check) {
		ours, empty := s.figure(goCall, "", "uprobes-ns/call")/1000, s.figure(goCall, "", "empty-ns/call")/1000
		s.addLine("%v µs, %v times their %v µs", ours, s.atMost(1.3, ours/empty), empty)
	}},
	{"collector", "Collector", "Two million calls a second on one core, losing nothing, in under 200 MB", func(s *check) {
		s.addLine("%v million, in %v MB",
			s.atLeast(2, s.figure(collector, "", "calls/cpu-s")/1e6), s.atMost(200, s.figure(collector, "", "peak-MB")))
	}},
	{"size", "Recording", "At most 20 bytes a call", func(s *check) {
		size := func(b benchmark, part string) float64 { return s.atMost(20, s.figure(b, part, "bytes/call")) }
		s.addLine("jinja2 %v, marshmallow %v, gson %v", size(pythonCall, "jinja2"), size(pythonCall, "marshmallow"), size(jvmCall, ""))
		s.addLine("Flask %v, Spring Boot %v", size(flask, ""), size(spring, ""))
	}},
	{"start", "`rootline run -- true`", "At most 0.1 s", func(s *check) {
		s.addLine("%v s, and %v s with `--transport spool`", s.atMost(0.1, s.figure(start, "", "s")), s.figure(start, "", "spool-s"))
	}},
	queryRow("diagnose", diagnose),
	queryRow("tree", tree),
	{"release-reading", "Reading, beside the release of format 1", "At most a fifth of the time and of the memory", func(s *check) {
		for _, part := range [][2]string{
			{"diagnose", "`diagnose` on a million calls"}, {"tree", "`tree` on those"}, {"statements", "`diagnose` on 200,000 statements"},
		} {
			s.addLine("%s: %v of the time and %v of the memory", part[1],
				s.atMost(0.2, s.figure(release, part[0], "time-ratio")), s.atMost(0.2, s.figure(release, part[0], "memory-ratio")))
		}
	}},
	{"release-collector", "The collector, beside that release", "At most half the time for a call", func(s *check) {
		s.addLine("%v", s.atMost(0.5, s.figure(release, "collector", "time-ratio")))
	}},
	{"release-size", "A recording, beside that release's", "No larger", func(s *check) {
		size := func(part string) float64 { return s.atMost(1, s.figure(release, part, "size-ratio")) }
		s.addLine("The million calls %v, the statements %v, gson %v", size("diagnose"), size("statements"), size("collector"))
	}},
}

// serviceRow returns the row for the processor time that recording adds to each request of a service under load.
func serviceRow(name, work string, b benchmark) row {
	return row{name, work + " under load", "At most 1.15 times the plain processor time of a request", func(s *check) {
		s.addLine("%v times %v ms", s.atMost(1.15, s.figure(b, "", "cpu-ratio")), s.figure(b, "", "plain-ns/request")/1e6)
		s.addLine("While it warms up: %v times", s.figure(b, "", "warming-cpu-ratio"))
	}}
}

// queryRow returns the row for the speed of a command that reads a recording, and for how that scales with the recording's size.
func queryRow(name string, b benchmark) row {
	const target = "A second on a million calls. Ten times the calls, or the scenarios, cost at most twelve times as much"
	return row{name, "`" + name + "`", target, func(s *check) {
		s.addLine("%v s", s.atMost(1, s.figure(b, "", "s/million-calls")))
		s.addLine("Calls: %v times. Scenarios: %v times",
			s.atMost(12, s.figure(b, "", "calls-x10-ratio")), s.atMost(12, s.figure(b, "", "scenarios-x10-ratio")))
	}}
}
