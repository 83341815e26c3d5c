// Package bpf holds Rootline's BPF programs and their loaders. One carries the batches of
// probes that run inside a process, through a [BatchRing]. The other reads a process from outside.
//
// The second program decides nothing. A [Plan] computed in Go says what to read at each
// [Site]; the program copies those registers, walks the plan breadth first to copy memory, and
// writes both to a [Ring], where Go code decodes them.
//
// A thread that finds the ring full waits. If the reader stands still for [Patience], the process loses events until there is room,
// and they are counted. BPF can only wait by spinning, and a kernel that does not preempt would let a few such threads starve the
// reader. So each round reads a byte through bpf_copy_from_user_task, which lets the kernel reschedule. That helper needs the
// kernel's BTF, which nothing else does.
//
// These rules keep the programs from harming the machine or the target. The loader enforces the first four before the kernel is asked.
//
//   - No function uses more than 48 bytes of stack. From 64 bytes on, Linux 6.13 and later give it a per-CPU stack. Uprobe programs
//     can be preempted, so another task can overwrite its pointers and panic the host.
//   - No map is per-CPU, since the same interleaving corrupts events. Each hit claims a work area with an atomic exchange instead.
//   - No probe is on a multi-byte nop. The kernel rewrites those into calls, and that path has crashed hosts and forked children.
//   - Every link has a PID filter, or is on a file that was made for the run. A probe belongs to a file, which others may run.
//   - There is no uretprobe. It rewrites the return address, which crashes Go when a stack moves.
//   - Only uprobe_multi is used. Perf-event uprobes come off one at a time, which takes minutes for a large program.
//
// Try a change to the C code in a guest before the host loads it, with scripts/matrix kernels.
//
// A [Link] keeps its probes in place until it is closed or this process ends.
package bpf

//go:generate go tool bpf2go -cc clang-14 -strip llvm-strip-14 -target amd64 -tags linux -no-global-types -type site -type shape -type edge -type dynamic -type layout -type header -type block -type loss -type limit -type frame -type block_address -type site_flag -type edge_kind uprobe c/uprobe.c -- -mcpu=v3 -Wall -Wextra -Werror -I/usr/include/x86_64-linux-gnu
//go:generate go tool bpf2go -cc clang-14 -strip llvm-strip-14 -target amd64 -tags linux -no-global-types batch c/batch.c -- -mcpu=v3 -Wall -Wextra -Werror -I/usr/include/x86_64-linux-gnu
