package bpf

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/link"
)

// uprobeSpec is the compiled program, known to be free of the hazards.
var uprobeSpec = sync.OnceValues(func() (*ebpf.CollectionSpec, error) {
	spec, err := loadUprobe()
	if err != nil {
		return nil, err
	}
	return spec, checkObject(spec)
})

// Program is the BPF program loaded with the plan of one executable.
type Program struct {
	program *ebpf.Program
}

// Load loads the program with a plan. Its events go to r.
func (r *Ring) Load(plan *Plan) (*Program, error) {
	spec, err := uprobeSpec()
	if err != nil {
		return nil, err
	}
	spec = spec.Copy()
	if err := errors.Join(
		spec.Variables[uprobeVarRuntimeLayout].Set(plan.Layout),
		spec.Variables[uprobeVarCanYield].Set(CanYield() == nil),
	); err != nil {
		return nil, fmt.Errorf("set the program's constants: %w", err)
	}
	for name, entries := range map[string]int{
		uprobeMapSites:    len(plan.Sites),
		uprobeMapShapes:   len(plan.Shapes),
		uprobeMapEdges:    len(plan.Edges),
		uprobeMapDynamics: len(plan.Dynamics),
	} {
		spec.Maps[name].MaxEntries = uint32(max(entries, 1))
	}
	var objects uprobeObjects
	if err := spec.LoadAndAssign(&objects, &ebpf.CollectionOptions{MapReplacements: r.shared}); err != nil {
		return nil, fmt.Errorf("load the BPF program: %w", err)
	}
	// The program holds its maps from here on.
	defer objects.uprobeMaps.Close()

	types := slices.Collect(maps.Keys(plan.Dynamics))
	dynamics := make([]Dynamic, len(types))
	for i, address := range types {
		dynamics[i] = plan.Dynamics[address]
	}
	if err := errors.Join(
		fillArray(objects.Sites, plan.Sites),
		fillArray(objects.Shapes, plan.Shapes),
		fillArray(objects.Edges, plan.Edges),
		fillMap(objects.Dynamics, types, dynamics),
	); err != nil {
		objects.OnSite.Close()
		return nil, fmt.Errorf("load the plan: %w", err)
	}
	return &Program{objects.OnSite}, nil
}

// LoadEmpty loads a program that only returns. Its probes cost what the kernel's traps do.
func LoadEmpty() (*Program, error) {
	program, err := ebpf.NewProgram(&ebpf.ProgramSpec{
		Type:         ebpf.Kprobe,
		AttachType:   ebpf.AttachTraceUprobeMulti,
		Instructions: asm.Instructions{asm.Mov.Imm(asm.R0, 0), asm.Return()},
		License:      "Dual MIT/GPL",
	})
	if err != nil {
		return nil, err
	}
	return &Program{program}, nil
}

// fillArray stores values in a BPF array map, from index 0.
func fillArray[V any](m *ebpf.Map, values []V) error {
	keys := make([]uint32, len(values))
	for i := range keys {
		keys[i] = uint32(i)
	}
	return fillMap(m, keys, values)
}

// fillMap stores keys and their values in a BPF map, in one system call.
func fillMap[K, V any](m *ebpf.Map, keys []K, values []V) error {
	if len(keys) == 0 {
		return nil
	}
	_, err := m.BatchUpdate(keys, values, nil)
	return err
}

// Close lets go of the program. Open links keep it running.
func (p *Program) Close() error { return p.program.Close() }

// Probe is an instruction to stop at.
type Probe struct {
	// Offset is the instruction's position in the file.
	Offset uint64
	Cookie Cookie
}

// Link is a set of probes in place. Closing it takes them off, and then waits some
// milliseconds for the kernel.
type Link = io.Closer

// Attach places probes in one process, which may have yet to execute the file.
// Where two links cover a site, the newer one reports each hit first.
func (p *Program) Attach(file *os.File, pid int, probes []Probe) (Link, error) {
	if pid <= 0 {
		return nil, fmt.Errorf("refusing to attach without a PID filter (got PID %d)", pid)
	}
	options := link.UprobeMultiOptions{PID: uint32(pid)}
	code := make([]byte, longestInstruction)
	for _, probe := range probes {
		n, err := file.ReadAt(code, int64(probe.Offset))
		if n == 0 {
			return nil, fmt.Errorf("read the instruction at offset %#x: %w", probe.Offset, err)
		}
		if isLongNop(code[:n]) {
			return nil, fmt.Errorf("refusing to probe the multi-byte nop at offset %#x", probe.Offset)
		}
		options.Addresses = append(options.Addresses, probe.Offset)
		options.Cookies = append(options.Cookies, probe.Cookie.pack())
	}
	// By descriptor, since the file's name may by now belong to another build.
	executable, err := link.OpenExecutable(fmt.Sprintf("/proc/self/fd/%d", file.Fd()))
	if err != nil {
		return nil, err
	}
	attached, err := executable.UprobeMulti(nil, p.program, &options)
	if err != nil {
		return nil, fmt.Errorf("attach uprobes: %w", err)
	}
	return attached, nil
}
