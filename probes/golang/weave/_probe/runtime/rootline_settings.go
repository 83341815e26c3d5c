package runtime

import (
	"internal/runtime/atomic"
	"internal/stringslite"
	"unsafe"
)

// rlLinkedFolder is set by the linker, for a test that runs itself again with an empty environment.
var rlLinkedFolder string

// The states of the probe.
const (
	rlUntried = iota
	rlStarting
	rlOn
	rlOff
)

var rlState atomic.Uint32

var rlSettings struct {
	// words has names and values in turn.
	words []string
	// program is the main package's path.
	program string
}

// rlStarted connects to the collector at its first call, and reports whether anything is recorded.
func rlStarted() bool {
	for {
		switch rlState.Load() {
		case rlOn:
			return true
		case rlOff:
			return false
		case rlUntried:
			mp := acquirem()
			if rlState.CompareAndSwap(rlUntried, rlStarting) {
				rlState.Store(rlStart())
			}
			releasem(mp)
		default:
			usleep(100)
		}
	}
}

// rlStart reads the run's settings and opens the region. It returns the probe's new state.
func rlStart() uint32 {
	folder := gogetenv(rlVariable)
	if folder == "" {
		folder = rlLinkedFolder
	}
	// A program that runs with another user's rights takes no orders from its environment.
	if folder == "" || isSecureMode() {
		return rlOff
	}
	rlSettings.words = rlSplit(rlReadFile(folder+"/settings"), "\x00")
	if len(rlSettings.words) < 2 || !rlOpen(rlSetting("spool")) {
		return rlOff
	}
	_, rest, _ := stringslite.Cut(modinfo, "path\t")
	rlSettings.program, _, _ = stringslite.Cut(rest, "\n")
	if rlSettings.program == "" {
		rlSettings.program = "main"
	}
	rlSetBudget(rlParseDecimal(rlSetting("budget")))
	rlLock()
	rlBegin(rlRecordProcess, nanotime()).uint(uint64(rlSystemCall(rlSysGetppid, 0, 0, 0, 0, 0))).
		string(rlSettings.program).string("go").string(buildVersion).end()
	rlUnlock()
	return rlOn
}

// rlReadFile returns a file's contents, or "" if it cannot be opened.
func rlReadFile(path string) string {
	file := open(unsafe.StringData(path+"\x00"), _O_RDONLY|_O_CLOEXEC, 0)
	if file < 0 {
		return ""
	}
	defer closefd(file)
	text, piece := "", make([]byte, 4096)
	for {
		n := read(file, unsafe.Pointer(&piece[0]), int32(len(piece)))
		if n <= 0 {
			return text
		}
		text += string(piece[:n])
	}
}

func rlSplit(text, separator string) (parts []string) {
	for more := true; more; {
		var part string
		part, text, more = stringslite.Cut(text, separator)
		parts = append(parts, part)
	}
	return parts
}

func rlParseDecimal(digits string) (n int) {
	for i := range len(digits) {
		n = 10*n + int(digits[i]-'0')
	}
	return n
}

// rlFormatDecimal returns a number's digits, padded with zeros to a width.
func rlFormatDecimal(n uint64, width int) string {
	if n < 10 && width <= 1 {
		return string(rune('0' + n))
	}
	return rlFormatDecimal(n/10, width-1) + rlFormatDecimal(n%10, 1)
}

// rlSettingList returns all the values of a setting, in order.
func rlSettingList(name string) (values []string) {
	for i := 0; i+1 < len(rlSettings.words); i += 2 {
		if rlSettings.words[i] == name {
			values = append(values, rlSettings.words[i+1])
		}
	}
	return values
}

// rlSetting returns the first value of a setting, or "".
//
//go:linkname rlSetting
func rlSetting(name string) string {
	return append(rlSettingList(name), "")[0]
}

// rlInScope reports whether a package is recorded, by the same rule as project.Scope.Contains. It is asked as the program runs, so that a
// build serves for any --exclude.
func rlInScope(pkg string, own bool) bool {
	in, out := rlLongestPrefix("include", pkg), rlLongestPrefix("exclude", pkg)
	return in > out || own && out == 0
}

// rlLongestPrefix returns the length of the longest value of a setting that names a package or a package above it.
func rlLongestPrefix(setting, pkg string) (size int) {
	for _, prefix := range rlSettingList(setting) {
		if rest, found := stringslite.CutPrefix(pkg, prefix); found && (rest == "" || rest[0] == '/' || rest[0] == '.') {
			size = max(size, len(prefix))
		}
	}
	return size
}
