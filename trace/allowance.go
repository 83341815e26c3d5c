package trace

import (
	"fmt"
	"strings"
)

// What reading may take, in bytes: a sum for the whole recording, and more for each packed byte that is read.
// A real span counts about 2 KB with its values and packs into no less than 3 bytes, since its times do not repeat.
const (
	freeAllowance = 128 << 20
	maxInflation  = 4096
)

// What each thing counts, in bytes. These allow for the copies that are made as lists grow.
const (
	rowCost   = 256
	slotCost  = 128
	entryCost = 32
	// objectCost and itemCost are for the catalog's JSON.
	objectCost = 256
	itemCost   = 16
	// byteCost allows for the copies that are made of a text.
	byteCost = 4
)

// ErrInflates is the error for a small file that stands for far more than any run would write into it.
var ErrInflates = fmt.Errorf("the recording would take more than %d times its size in memory", maxInflation)

// An allowance is the memory, in bytes, that one reading of a recording may still take. It keeps a small file from unpacking into a huge
// one. A nil allowance has no limit.
type allowance struct {
	left int64
	// free is the part of the recording's sum with which it began.
	free int64
}

// spend takes bytes from the allowance, and reports whether there were enough.
func (a *allowance) spend(bytes int) bool {
	if a == nil {
		return true
	}
	a.left -= int64(bytes)
	return a.left >= 0
}

func (a *allowance) earn(bytes int) { a.left += int64(bytes) }

func (a *allowance) isSpent() bool { return a.left < 0 }

// admit accounts for reading some of a chunk's unpacked bytes: it adds what their share of the packed bytes earns, and spends what they
// cost. It reports whether there was enough.
func (a *allowance) admit(c *chunk, bytes int) bool {
	a.left += maxInflation * int64(c.packed) * int64(bytes) / int64(max(c.size, 1))
	return a.spend(byteCost * bytes)
}

// catalogCost estimates the memory that lines of the catalog take once decoded. It goes by the text, since the decoder of JSON cannot be
// stopped halfway.
func catalogCost(lines string) int {
	return objectCost*strings.Count(lines, "{") + itemCost*strings.Count(lines, ",")
}

// A stream is the records of one kind and scenario.
type stream struct {
	kind     chunkKind
	scenario ScenarioID
}

// overdrafts holds what each stream has taken beyond what it earned. A caller may keep all that it reads, so they share
// the recording's sum, and one that is read again does not count twice.
type overdrafts struct {
	of    map[stream]int64
	total int64
}

// open returns the allowance for reading a stream: the recording's free sum, less what other streams have overdrawn.
func (o *overdrafts) open(s stream) *allowance {
	free := freeAllowance - o.total + o.of[s]
	return &allowance{left: free, free: free}
}

// settle records how much a stream that was read to its end took beyond what it earned.
func (o *overdrafts) settle(s stream, a *allowance) {
	if more := a.free - a.left - o.of[s]; more > 0 {
		if o.of == nil {
			o.of = map[stream]int64{}
		}
		o.of[s] += more
		o.total += more
	}
}
