// SPDX-License-Identifier: (MIT OR GPL-2.0-only)

// Carries the announcements and the full batches of probes that run inside a process.
//
// Neither program waits. A batch that does not fit is still in the process's shared memory, where
// the reader finds it.
#include <linux/bpf.h>

#include "amd64.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define BATCH_SIZE (1 << 16)

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 22);
} parcels SEC(".maps");

// A site's two arguments, and the process as the kernel knows it.
struct label {
	__u64 process, first, second;
};

struct parcel {
	struct label label;
	__u8 data[BATCH_SIZE];
};

static __always_inline void address(struct label *label, struct pt_regs *registers)
{
	label->process = bpf_get_current_pid_tgid() >> 32;
	label->first = FIRST_ARGUMENT(registers);
	label->second = SECOND_ARGUMENT(registers);
}

SEC("uprobe.multi.s")
int on_announce(struct pt_regs *registers)
{
	struct label *label = bpf_ringbuf_reserve(&parcels, sizeof(*label), 0);

	if (label) {
		address(label, registers);
		bpf_ringbuf_submit(label, BPF_RB_FORCE_WAKEUP);
	}
	return 0;
}

SEC("uprobe.multi.s")
int on_batch(struct pt_regs *registers)
{
	// Half of the ring stays free for announcements.
	if (bpf_ringbuf_query(&parcels, BPF_RB_AVAIL_DATA) >
	    bpf_ringbuf_query(&parcels, BPF_RB_RING_SIZE) / 2)
		return 0;

	struct parcel *parcel = bpf_ringbuf_reserve(&parcels, sizeof(*parcel), 0);
	if (!parcel)
		return 0;
	address(&parcel->label, registers);
	if (bpf_copy_from_user(parcel->data, BATCH_SIZE, (void *)FIRST_ARGUMENT(registers)))
		bpf_ringbuf_discard(parcel, BPF_RB_FORCE_WAKEUP);
	else
		bpf_ringbuf_submit(parcel, BPF_RB_FORCE_WAKEUP);
	return 0;
}
