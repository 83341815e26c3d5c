// Package bpf holds Rootline's BPF programs and their loaders. One carries the batches of
// probes that run inside a process, as [Parcels]. The other reads a process from outside.
//
// That one decides nothing. A [Plan] computed in Go says what to read at each
// [Site]; the program copies those registers and that memory into a [Ring], and
// Go code makes sense of them.
//
// The package refuses what has been seen to bring a machine down: a function
// with a large stack, a per-CPU map, a probe on a multi-byte nop, and a probe
// with no PID filter on a file that others may run. It never places a uretprobe. docs/architecture.md gives the
// reasons.
//
// A [Link] keeps its probes in place until it is closed or this process ends.
package bpf

//go:generate go tool bpf2go -cc clang-14 -strip llvm-strip-14 -target amd64 -tags linux -no-global-types -type site -type shape -type edge -type dynamic -type layout -type header -type block -type loss -type limit -type frame -type block_address -type site_flag -type edge_kind uprobe c/uprobe.c -- -mcpu=v3 -Wall -Wextra -Werror -I/usr/include/x86_64-linux-gnu
//go:generate go tool bpf2go -cc clang-14 -strip llvm-strip-14 -target amd64 -tags linux -no-global-types batch c/batch.c -- -mcpu=v3 -Wall -Wextra -Werror -I/usr/include/x86_64-linux-gnu
