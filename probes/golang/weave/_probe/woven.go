package probe

import _ "unsafe"

// Each package in scope gets a copy of this file. It must compile in the oldest version of the language.

// _rlAny is the empty interface, since an old version of the language has no any.
type _rlAny interface{}

// _rlNone stands for nil, which a package may have declared anew.
var _rlNone _rlAny

// _rlDeclared is the weaver's static description of a woven function. It has the same fields as runtime.rlDeclared.
type _rlDeclared struct {
	function                          *_rlFrame
	pkg, names                        string
	first, last, args, results, flags int32
	sites, points                     []int32
}

// _rlFrame is a running call, as woven code sees it. It has the first fields of runtime.rlFrame.
type _rlFrame struct {
	edges   []uint16
	taken   []uint8
	row     int
	outcome bool
	change  int32
}

// at records the step to a site, whose row in edges is given. It returns false if _rlAt must do that instead.
//
//go:norace
func (f *_rlFrame) at(site, row int) bool {
	if place := uint(f.row + site); place < uint(len(f.edges)) {
		if mark := uint(f.edges[place]) - 1; mark < uint(len(f.taken)) {
			f.taken[mark], f.row = 1, row
			return true
		}
	}
	return false
}

// is returns a condition's own value if its site is free, and otherwise the forced value.
//
//go:norace
func (f *_rlFrame) is(free, condition bool) bool {
	if free {
		return condition
	}
	return f.outcome
}

// _rlEnter records the start of a call, given pointers to its arguments and results, and returns its frame.
//
//go:linkname _rlEnter runtime.rlEnter
//go:noescape
func _rlEnter(declared *_rlDeclared, variables []_rlAny) *_rlFrame

// _rlAt records the step to a site when at cannot. It returns false for a forced site.
//
//go:linkname _rlAt runtime.rlAt
func _rlAt(f *_rlFrame, site int) bool

// _rlStep reports the line that a zoomed function is about to run. It returns false.
//
//go:linkname _rlStep runtime.rlStep
func _rlStep(f *_rlFrame, line int) bool

// _rlWatch reports a variable of a zoomed function, given a pointer to it, if its value has changed. It returns false.
//
//go:linkname _rlWatch runtime.rlWatch
//go:noescape
func _rlWatch(f *_rlFrame, place int, name string, variable _rlAny) bool

// _rlLeave records the end of a call. Each woven function defers it first.
//
//go:linkname _rlLeave runtime.rlLeave
//go:noescape
func _rlLeave(f *_rlFrame, variables []_rlAny)

// _rlHandling begins the span of a request that a test hands straight to a handler, and returns the function to defer.
//
//go:linkname _rlHandling runtime.rlHandling
func _rlHandling(writer, request _rlAny) func()
