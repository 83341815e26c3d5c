// What depends on the processor: system calls, and the sites that BPF listens at.
#pragma once

#include "base.h"

enum {
	SYS_OPEN = 2,
	SYS_CLOSE = 3,
	SYS_MMAP = 9,
	SYS_MUNMAP = 11,
	SYS_MADVISE = 28,
	SYS_NANOSLEEP = 35,
	SYS_GETPID = 39,
	SYS_FLOCK = 73,
	SYS_GETRLIMIT = 97,
	SYS_GETPPID = 110,
	SYS_FALLOCATE = 285,
	SYS_MEMFD_CREATE = 319,
};

enum {
	MEMFD_CLOEXEC = 1,
	READ_WRITE = 3,
	LIMIT_FILE_SIZE = 1,
};

// Makes a Linux system call directly. Returns a negative number for an error, and leaves errno
// alone.
INLINE long system_call(long number, long a, long b, long c, long d, long e)
{
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

// Defines a function of two arguments whose first instruction is a USDT site. That is a nop of one
// byte, since the kernel rewrites longer ones in a way that has crashed machines.
#define USDT_SITE(name)                                                                            \
	__attribute__((section(".probes"), used)) volatile u16 name##_semaphore;                   \
	void name##_site(u64 first, u64 second);                                                   \
	__asm__(".pushsection .text\n"                                                             \
		".type " #name "_site, @function\n" #name "_site:\n"                               \
		".byte 0x90\n"                                                                     \
		"ret\n"                                                                            \
		".popsection\n"                                                                    \
		".pushsection .note.stapsdt, \"\", @note\n"                                        \
		".balign 4\n"                                                                      \
		".4byte 8, 2f - 1f, 3\n"                                                           \
		".asciz \"stapsdt\"\n"                                                             \
		"1: .8byte " #name "_site, 0, " #name "_semaphore\n"                               \
		".asciz \"rootline\", \"" #name "\", \"8@%rdi 8@%rsi\"\n"                          \
		"2: .balign 4\n"                                                                   \
		".popsection\n")
