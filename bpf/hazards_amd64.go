package bpf

import "bytes"

// longestInstruction is the most bytes that one instruction can have.
const longestInstruction = 15

// isLongNop reports whether code begins with a nop of more than one byte. The
// kernel rewrites those into calls, and that path has crashed hosts and targets.
func isLongNop(code []byte) bool {
	prefixes := []byte{0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3}
	rest := code
	for len(rest) > 0 && (bytes.IndexByte(prefixes, rest[0]) >= 0 || rest[0]&0xf0 == 0x40) {
		rest = rest[1:]
	}
	if len(rest) >= 2 && rest[0] == 0x0f {
		return rest[1] >= 0x18 && rest[1] <= 0x1f
	}
	return len(rest) > 0 && rest[0] == 0x90 && len(rest) < len(code)
}
