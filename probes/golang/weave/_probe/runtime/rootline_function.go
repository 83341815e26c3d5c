package runtime

import (
	"internal/runtime/atomic"
	"internal/stringslite"
	"unsafe"
)

// An rlDeclared is what the weaver says of a function. woven.go has the same fields.
type rlDeclared struct {
	// function is set at its first call.
	function atomic.Pointer[rlFunction]
	// pkg is its package's path, and names has those of its parameters and results.
	pkg, names                        string
	first, last, args, results, flags int32
	// sites has a line, a column and a kind for each place at which it reports. The first stands for its boundary.
	sites []int32
	// points has a line, a column and the first letter of an action for each change that can be made within an expression.
	points []int32
}

// An rlFunction is one that has been called.
type rlFunction struct {
	*rlDeclared
	// number is 0 for one that is out of scope.
	number     int
	name, file string
	// edges has a row for each site, with the mark of the edge from there to each other, or 0. Mark 1 is for a
	// step within a line, and the others follow the order of ends.
	edges []uint16
	// forced has what is done at each site, or is nil. A forced site never gets a mark, so it is never passed by.
	forced []string
	// change is the number of the one point that is changed, from 1.
	change int32
	// zoomed says that it sends its steps. Those cannot be read late, so no call of it is withheld.
	zoomed bool
	// types has for each argument and result the plan that it last had.
	types []*rlType

	// The stream's lock guards these.
	ends      [][2]int32
	sentEdges int
	epoch     uint32
}

var rlFunctionCount int

// rlRegister is given an address within the function, which has the name that the compiler chose.
func rlRegister(d *rlDeclared, pc uintptr) *rlFunction {
	f, code := &rlFunction{rlDeclared: d}, findfunc(pc)
	f.name = funcname(code)
	f.file, _ = funcline(code, code.entry())
	own := rlInScope(d.pkg, d.flags&rlIsOwn != 0)
	if stringslite.HasPrefix(f.name, "main.") {
		own = rlInScope("main", own)
	}
	if own {
		f.edges, f.types = make([]uint16, f.siteCount()*f.siteCount()), make([]*rlType, d.args+d.results)
		f.zoomed = d.flags&rlIsZoomed != 0 && rlSetting("zoom") != ""
		for _, order := range rlSettingList("force") {
			f.force(rlSplit(order, "\n"))
		}
	}
	rlLock()
	if d.function.Load() == nil {
		if own {
			rlFunctionCount++
			f.number = rlFunctionCount
		}
		d.function.Store(f)
	}
	rlUnlock()
	return d.function.Load()
}

func (f *rlFunction) siteCount() int { return len(f.sites) / 3 }

// force takes an order as it was typed, a path, a line, a column or 0, and the action.
func (f *rlFunction) force(order []string) {
	if len(order) != 5 || f.file != order[1] && !stringslite.HasSuffix(f.file, "/"+order[1]) {
		return
	}
	line, column, kind := int32(rlNumber(order[2])), int32(rlNumber(order[3])), int32(rlSiteCondition)
	switch order[4] {
	case "skip":
		kind = rlSiteStatement
	case "drop", "invert", "shift":
		for i := 0; i < len(f.points) && f.change == 0; i += 3 {
			if point := f.points[i:]; point[0] == line && point[2] == int32(order[4][0]) && (column == 0 || point[1] == column) {
				f.change = int32(i/3 + 1)
				rlNote("altered", "this run had --force "+order[0], "")
			}
		}
		return
	}
	for i := range f.siteCount() {
		if site := f.sites[3*i:]; site[0] == line && site[2] == kind && (column == 0 || site[1] == column) {
			f.forced = append(f.forced, make([]string, f.siteCount()-len(f.forced))...)
			f.forced[i] = order[4]
			rlNote("altered", "this run had --force "+order[0], "")
			return
		}
	}
}

// mark returns that of an edge, which is numbered when it is first taken.
func (f *rlFunction) mark(from, to int) int {
	place := from*f.siteCount() + to
	if mark := f.edges[place]; mark != 0 {
		return int(mark)
	}
	ends, mark := [2]int32{f.sites[3*from], f.sites[3*to]}, 1
	if ends[0] != ends[1] || from == to {
		rlLock()
		i := 0
		for i < len(f.ends) && f.ends[i] != ends {
			i++
		}
		if i == len(f.ends) {
			f.ends = append(f.ends, ends)
		}
		rlUnlock()
		mark = i + 2
	}
	if f.forced == nil || f.forced[to] == "" {
		f.edges[place] = uint16(mark)
	}
	return mark
}

// send tells the collector what it does not know of the function. The lock must be held.
func (f *rlFunction) send() {
	if f.epoch != rlStream.epoch {
		f.epoch, f.sentEdges = rlStream.epoch, 0
		rlBegin(rlRecordFunction, 0).uint(uint64(f.number)).string(f.name).string("").string("").string(f.file).
			uint(uint64(f.first)).uint(uint64(f.last)).uint(0).string(f.names).string("").end()
	}
	for ; f.sentEdges < len(f.ends); f.sentEdges++ {
		rlBegin(rlRecordEdge, 0).uint(uint64(f.number)).int(int(f.ends[f.sentEdges][0])).int(int(f.ends[f.sentEdges][1])).end()
	}
}

// rlUnwoven is called as a package starts that had to be built as it is.
//
//go:linkname rlUnwoven
func rlUnwoven(kind, text, pkg string) {
	if rlStarted() {
		rlNote(kind, text, pkg)
	}
}

// rlWords returns a call's marks eight at a time.
func rlWords(marks []uint8) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(marks))), len(marks)/8)
}
