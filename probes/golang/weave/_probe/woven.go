package probe

import _ "unsafe"

// Each package in scope gets a copy of this file. It must compile in the oldest version of the language.

type _rlAny interface{}

// _rlNone stands for nil, which a package may have declared anew.
var _rlNone _rlAny

// _rlDeclared and _rlFrame have the same first fields as runtime.rlDeclared and runtime.rlFrame.
type _rlDeclared struct {
	function                          *_rlFrame
	pkg, names                        string
	first, last, args, results, flags int32
	sites, points                     []int32
}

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

//go:linkname _rlEnter runtime.rlEnter
//go:noescape
func _rlEnter(declared *_rlDeclared, variables []_rlAny) *_rlFrame

//go:linkname _rlAt runtime.rlAt
func _rlAt(f *_rlFrame, site int) bool

//go:linkname _rlStep runtime.rlStep
func _rlStep(f *_rlFrame, line int) bool

//go:linkname _rlWatch runtime.rlWatch
//go:noescape
func _rlWatch(f *_rlFrame, place int, name string, variable _rlAny) bool

//go:linkname _rlLeave runtime.rlLeave
//go:noescape
func _rlLeave(f *_rlFrame, variables []_rlAny)

//go:linkname _rlHandling runtime.rlHandling
func _rlHandling(writer, request _rlAny) func()
