package trace

import "syscall"

// adviseHugePages spares a large tree the faults of small pages, which can take as long as all the decoding.
func adviseHugePages(memory []byte) {
	// It is only advice.
	_ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE)
}
