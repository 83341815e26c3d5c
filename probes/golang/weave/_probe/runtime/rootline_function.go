package runtime

import (
	"internal/runtime/atomic"
	"internal/stringslite"
	_ "unsafe"
)

// An rlDeclared is the weaver's static description of a function. _rlDeclared in woven.go has the same fields.
type rlDeclared struct {
	// function is set at the first call.
	function atomic.Pointer[rlFunction]
	// pkg is the path of the function's package, and names has the names of its parameters and results.
	pkg, names                        string
	first, last, args, results, flags int32
	// sites has a line, a column and a kind for each statement or condition that reports to the probe. The first site stands for the
	// function's entry and exit.
	sites []int32
	// points has a line, a column and the first letter of an action for each change that can be made within an expression.
	points []int32
}

// An rlFunction is the probe's state for a function that has been called.
type rlFunction struct {
	*rlDeclared
	// number identifies the function in records. It is 0 for a function that is out of scope.
	number     int
	name, file string
	// edges has a row for each site, with the mark of the edge from there to each other, or 0. Mark 1 is for a
	// step within a line, and the others follow the order of ends.
	edges []uint16
	// forced has the --force action for each site, or is nil. An edge to a forced site never gets a mark, so woven code always calls
	// rlAt for it.
	forced []string
	// change is the number of the point that --force changes, from 1, or 0 for none.
	change int32
	// zoomed says that the function sends its steps. Steps cannot be read late, so none of its calls is withheld.
	zoomed bool
	// types caches the type of each argument and result. In a generic function it may differ from call to call.
	types []*rlType

	// The stream's lock guards the fields below. ends has the two lines of each edge, of which sentEdges have been sent in epoch.
	ends      [][2]int32
	sentEdges int
	epoch     uint32
}

var rlFunctionCount int

// rlRegister sets up a function at its first call. pc is an address within the function, from which its name and file are found.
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

// force applies one --force option if it names a place in this function. Its parts are the option as it was typed, a path, a line, a
// column or 0, and the action.
func (f *rlFunction) force(order []string) {
	if len(order) != 5 || f.file != order[1] && !stringslite.HasSuffix(f.file, "/"+order[1]) {
		return
	}
	line, column, kind := int32(rlParseDecimal(order[2])), int32(rlParseDecimal(order[3])), int32(rlSiteCondition)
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

// mark returns the mark of the edge between two sites. An edge is numbered when it is first taken.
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

// rlReportUnwoven is called by the init function of a package that had to be built without the probe, or without some of it.
//
//go:linkname rlReportUnwoven
func rlReportUnwoven(kind, text, pkg string) {
	if rlStarted() {
		rlNote(kind, text, pkg)
	}
}
