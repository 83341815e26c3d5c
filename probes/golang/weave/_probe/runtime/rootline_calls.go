package runtime

import (
	"internal/runtime/sys"
	"unsafe"
)

// An rlFrame is a call that is running. Each depth of a shadow stack has one frame, which is reused.
//
// A call over the budget is withheld: nothing of it is read or sent unless it fails, takes a new path, or has
// something sent beneath it.
type rlFrame struct {
	// The first five fields match _rlFrame in woven.go. Woven code records an edge itself once rlFunction.edges has a mark for it.
	edges []uint16
	taken []uint8
	// row is the offset in edges of the row for the site that is running.
	row int
	// outcome is the value of the condition that was forced last.
	outcome bool
	// change is a copy of rlFunction.change.
	change int32

	withheld bool
	function *rlFunction
	shadow   *rlShadowStack
	// caller is the frame of the calling function, or nil if the call's parent is the goroutine's context.
	caller *rlFrame
	// span is valid unless the call is withheld. sentAncestor is the nearest span above that had been sent when the call began.
	span, sentAncestor *rlSpan
	scenario           *rlScenario
	counts             *rlCallCounts
	// callRow is the caller's row when this call began.
	callRow int
	// variables is the address of the function's array of pointers, one to each argument and then to each result.
	variables rlAddress
	// panic is the panic that was under way when the call began. If another is under way at its end, that panic ended the call.
	panic rlAddress
	// fingerprints has the fingerprint at entry of each argument that the call might change, and 0 for the others.
	fingerprints []uint64
	// locals has the fingerprint of each local variable, if the function is zoomed.
	locals []uint64
	// objects has what each argument refers to, and at the return each result too. It is valid unless the call is withheld.
	objects []rlObject
}

// rlUnrecordedFrame is the frame of every call that is not recorded.
var rlUnrecordedFrame rlFrame

// line returns the line that the call is at.
func (f *rlFrame) line() int { return f.function.lineAt(f.row) }

// lineAt returns the line of the site whose row in edges begins at an offset, or 0 for the entry.
func (f *rlFunction) lineAt(row int) int { return max(int(f.sites[3*(row/f.siteCount())]), 0) }

// rlEnter is called first by each woven function. It pushes a frame, and sends the call unless that is over the budget.
//
//go:linkname rlEnter
func rlEnter(d *rlDeclared, variables []any) *rlFrame {
	shadow := rlShadowStackIfRecording()
	if shadow == nil || shadow.muted > 0 || rlInSkippedRequest() {
		return &rlUnrecordedFrame
	}
	function := d.function.Load()
	if function == nil {
		function = rlRegister(d, sys.GetCallerPC())
	}
	if function.number == 0 || function.isMuted() {
		return &rlUnrecordedFrame
	}
	if shadow.depth == len(shadow.frames) {
		shadow.frames = append(shadow.frames, &rlFrame{shadow: shadow})
	}
	gp, f := getg(), shadow.frames[shadow.depth]
	f.function, f.edges, f.change, f.row, f.caller = function, function.edges, function.change, 0, shadow.top()
	f.variables, f.panic = rlAddressOf(unsafe.Pointer(unsafe.SliceData(variables))), rlAddressOf(unsafe.Pointer(gp._panic))
	f.taken = f.taken[:0]
	f.growMarks(len(function.ends) + 1)
	if caller := f.caller; caller == nil {
		f.sentAncestor, f.scenario = gp.rootline.context, rlScenarioOf(gp.rootline.context)
	} else {
		f.sentAncestor, f.scenario, f.callRow = caller.span, caller.scenario, caller.row
		if caller.withheld {
			f.sentAncestor = caller.sentAncestor
		}
	}
	f.counts, f.withheld = f.scenario.count(function.number), true
	shadow.depth++
	if !f.counts.isOverBudget() || function.zoomed {
		f.caller.sendWithheld()
		f.sendCall(false)
	}
	return f
}

// growMarks extends taken, eight zero bytes at a time, until it has room for a number of marks.
func (f *rlFrame) growMarks(marks int) {
	for len(f.taken) < marks {
		if n := len(f.taken); n < cap(f.taken) {
			f.taken = f.taken[:n+8]
			rlWords(f.taken)[n/8] = 0
		} else {
			f.taken = append(make([]uint8, 0, 2*n+32), f.taken...)
		}
	}
}

// rlAt records the step to a site when woven code cannot: the edge is new, or the site is forced. It returns false for a forced site.
//
//go:linkname rlAt
func rlAt(f *rlFrame, site int) bool {
	function := f.function
	if function == nil {
		return true
	}
	mark := function.mark(f.row/function.siteCount(), site)
	f.growMarks(mark)
	f.taken[mark-1], f.row = 1, site*function.siteCount()
	if function.forced == nil || function.forced[site] == "" {
		return true
	}
	f.outcome = function.forced[site] == "true"
	return false
}

// rlLeave ends a call. It is the first call that a woven function defers, so it sees the results as the caller will.
//
//go:linkname rlLeave
func rlLeave(f *rlFrame, _ []any) {
	shadow := f.shadow
	if shadow == nil {
		return
	}
	ending, p := rlEndingReturned, getg()._panic
	if rlAddressOf(unsafe.Pointer(p)) == f.panic || p == nil {
		if mark := int(f.edges[f.row]); mark != 0 && mark <= len(f.taken) {
			f.taken[mark-1] = 1
		} else {
			row := f.row
			rlAt(f, 0)
			f.row = row
		}
	} else if p.goexit {
		ending = rlEndingAbandoned
	} else {
		ending = rlEndingThrew
		f.raise(p.rootline)
	}
	if f.counts.isNotable(f.taken, f.withheld && ending == rlEndingReturned && f.hasFailed()) {
		f.sendWithheld()
	}
	if f.withheld {
		shadow.folds.add(f.function, f.sentAncestor)
	} else {
		f.sendReturn(ending)
	}
	shadow.depth--
}

// sendWithheld sends a call and its callers, if they have been withheld.
func (f *rlFrame) sendWithheld() {
	if f != nil && f.withheld {
		f.caller.sendWithheld()
		f.sendCall(true)
	}
}

// hasArgument reports whether argument i can still be read. The copy of a pointer argument that the function assigns to is dropped, so
// that its target can be collected.
func (f *rlFrame) hasArgument(i int) bool { return (f.variables + rlAddress(16*i)).word() != 0 }

// variable returns the type and the address of an argument or a result.
func (f *rlFrame) variable(i int) (*rlType, rlAddress) {
	at := f.variables + rlAddress(16*i)
	pointer, t := (*_type)(unsafe.Pointer(at.word())), f.function.types[i]
	if t == nil || t.raw != (*ptrtype)(unsafe.Pointer(pointer)).Elem {
		t = rlTypeOf((*ptrtype)(unsafe.Pointer(pointer)).Elem)
		f.function.types[i] = t
	}
	return t, (at + 8).pointer()
}

// failure returns the index of the result that is an error, if there is one and it is not nil, or else -1.
func (f *rlFrame) failure() int {
	for i := int(f.function.args+f.function.results) - 1; i >= int(f.function.args); i-- {
		if t, at := f.variable(i); t.reportsError {
			if at.word() == 0 {
				break
			}
			return i
		}
	}
	return -1
}

// hasFailed reports whether the call's results hold an error that is not nil.
func (f *rlFrame) hasFailed() bool { return f.function.flags&rlMayFail != 0 && f.failure() >= 0 }

// sendCall reads the arguments and writes the call record. late says that the call has been running, so they may have changed.
func (f *rlFrame) sendCall(late bool) {
	function, w := f.function, f.shadow.startWalk(&rlArgumentLimits)
	args, mutable := f.shadow.scratchValues(int(function.args)), false
	f.fingerprints, f.locals, f.objects = f.fingerprints[:0], f.locals[:0], f.objects[:0]
	for i := range args {
		f.fingerprints, f.objects = append(f.fingerprints, 0), append(f.objects, rlObject{})
		if !f.hasArgument(i) {
			args[i] = rlValue{}
			continue
		}
		t, at := f.variable(i)
		args[i], mutable = w.encode(t, at), mutable || t.mutable
		f.objects[i] = rlObjectOf(t, at)
		if t.mutable && !late && function.flags&rlWrites != 0 {
			f.fingerprints[i] = args[i].fingerprint
		}
	}
	var remark rlValue
	if late && mutable {
		remark = w.plainText("read late")
	}
	f.shadow.busy = false
	// A goroutine or a panic may still refer to the span of this frame's previous call.
	if f.span == nil || f.span.references > 0 {
		f.span = new(rlSpan)
	}
	parent, line, now := f.sentAncestor, 0, nanotime()
	if f.caller != nil {
		parent, line = f.caller.span, f.caller.function.lineAt(f.callRow)
	}
	f.withheld, f.span.scenario = false, f.scenario

	rlLock()
	f.span.references = 1
	if rlCanWrite() {
		function.send()
		rlWriteThread()
		var numbers rlNumbers
		numbers.set(args)
		rlBegin(rlRecordCall, now).uint(f.span.place()).uint(parent.id()).uint(uint64(line)).uint(uint64(function.number)).
			operands(&numbers, f.identify(0)).end()
		if number := remark.number(); number != 0 {
			rlBegin(rlRecordAttribute, 0).uint(f.span.id()).string("arguments").number(number).end()
		}
	}
	rlUnlock()
}

// sendReturn writes the results, the arguments that the call has changed, and its path. It releases the call's span.
func (f *rlFrame) sendReturn(ending int) {
	now, function, shadow := nanotime(), f.function, f.shadow
	if shadow.folds.owner == f.span {
		shadow.folds.flush()
	}
	var failure rlValue
	changed, w := 0, shadow.startWalk(&rlArgumentLimits)
	values := shadow.scratchValues(int(function.args + function.results))
	changes, results := values[:function.args], values[function.args:]
	for i, before := range f.fingerprints {
		changes[i] = (rlValue{})
		if before == 0 || !f.hasArgument(i) {
			continue
		}
		if after := w.encode(f.variable(i)); after.fingerprint != before {
			changes[i], changed = after, i+1
		}
	}
	returned := 0
	w.limits = &rlResultLimits
	if ending == rlEndingReturned {
		for ; returned < int(function.results); returned++ {
			t, at := f.variable(int(function.args) + returned)
			results[returned], f.objects = w.encode(t, at), append(f.objects, rlObjectOf(t, at))
		}
		if i := f.failure(); i >= 0 {
			failure = w.encodeError(f.variable(i))
		}
	}
	shadow.busy = false

	rlLock()
	if rlCanWrite() && f.span.id() != 0 {
		function.send()
		var numbers rlNumbers
		if returned > 0 {
			number := failure.number()
			numbers.set(results)
			rlBegin(rlRecordResults, 0).uint(f.span.id()).number(number).operands(&numbers, f.identify(int(function.args))).end()
		}
		numbers.set(changes[:changed])
		rlBegin(rlRecordReturn, now).uint(f.span.id()).uint(uint64(ending)).number(0).uint(0).numbers(&numbers).path(f.taken[1:]).end()
	}
	f.span.release()
	rlUnlock()
}

// rlNumbers has the numbers by which a record refers to some values.
type rlNumbers struct {
	count int
	all   [rlCallParameters]uint16
}

// set finds the numbers of some values, and sends each value that the collector lacks.
func (n *rlNumbers) set(values []rlValue) {
	n.count = len(values)
	for i := range values {
		n.all[i] = values[i].number()
	}
}

// numbers writes a count, and then the numbers of that many values.
func (r *rlRecord) numbers(n *rlNumbers) *rlRecord {
	r.uint(uint64(n.count))
	for _, number := range n.all[:n.count] {
		r.number(number)
	}
	return r
}

// operands writes the numbers of some values, each with the identity of its object if it has one.
func (r *rlRecord) operands(n *rlNumbers, objects []rlObject) *rlRecord {
	r.uint(uint64(n.count))
	for i, number := range n.all[:n.count] {
		if identity := objects[i].identity; identity != 0 {
			r.number(number | rlValues).uint(uint64(identity))
		} else {
			r.number(number)
		}
	}
	return r
}

// path writes a bit for each edge.
func (r *rlRecord) path(taken []uint8) *rlRecord {
	for len(taken) > 0 && taken[len(taken)-1] == 0 {
		taken = taken[:len(taken)-1]
	}
	r.uint(uint64(len(taken)+7) / 8)
	for ; len(taken) > 0; taken = taken[min(8, len(taken)):] {
		var bits uint8
		for i, set := range taken[:min(8, len(taken))] {
			bits |= set << i
		}
		r.byte(bits)
	}
	return r
}
