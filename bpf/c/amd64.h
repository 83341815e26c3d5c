// SPDX-License-Identifier: (MIT OR GPL-2.0-only)

// Registers on amd64, as the kernel saves them and as Go uses them.
#pragma once

#include <bpf/bpf_helpers.h>
#include <linux/types.h>

struct pt_regs {
	__u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	__u64 orig_ax, ip, cs, flags, sp, ss;
};

#define PROGRAM_COUNTER(regs) ((regs)->ip)
#define STACK_POINTER(regs) ((regs)->sp)
#define FRAME_POINTER(regs) ((regs)->bp)
// As C passes them.
#define FIRST_ARGUMENT(regs) ((regs)->di)
#define SECOND_ARGUMENT(regs) ((regs)->si)
#define GOROUTINE(regs) ((regs)->r14)

static __always_inline void copy_registers(__u64 *to, const struct pt_regs *regs)
{
	to[0] = regs->ax;
	to[1] = regs->bx;
	to[2] = regs->cx;
	to[3] = regs->di;
	to[4] = regs->si;
	to[5] = regs->r8;
	to[6] = regs->r9;
	to[7] = regs->r10;
	to[8] = regs->r11;
}
