package runtime

// rlGoroutine is the probe's state for one goroutine. The weaver adds it as a field of the runtime's g.
type rlGoroutine struct {
	shadow *rlShadowStack
	// context is the parent of the goroutine's outermost calls: a test, a request, or the call that started the goroutine.
	context *rlSpan
	// childContext is the context of the goroutine that this goroutine is about to start.
	childContext *rlSpan
}

// An rlShadowStack has a goroutine's open calls, and the buffers that it records with. It is reused along with its g.
type rlShadowStack struct {
	// frames has the open calls up to depth. The calls below contextDepth began before the current context did.
	frames              []*rlFrame
	depth, contextDepth int
	// busy says that the probe itself is running, and muted is above zero while calls are left out.
	busy  bool
	muted int

	walker rlWalker
	folds  rlFoldedCalls
	// values is the buffer of scratchValues.
	values []rlValue
	// lastPanic is the goroutine's latest panic.
	lastPanic *rlPanic
	// locals is goroutine-local storage for the hooks in other packages.
	locals [7]any
}

// rlShadowStackIfRecording returns the current goroutine's shadow stack, or nil if nothing may be recorded now.
func rlShadowStackIfRecording() *rlShadowStack {
	gp := getg()
	if rlState.Load() != rlOn && !rlStarted() || gp.m.locks != 0 || gp != gp.m.curg {
		return nil
	}
	if gp.rootline.shadow == nil {
		gp.rootline.shadow = new(rlShadowStack)
	}
	if gp.rootline.shadow.busy {
		return nil
	}
	return gp.rootline.shadow
}

// startWalk marks the probe as busy, and resets the walker. The values that the walker returns are valid until the next call.
func (shadow *rlShadowStack) startWalk(limits *rlLimits) *rlWalker {
	shadow.busy, shadow.walker.limits, shadow.walker.out = true, limits, shadow.walker.out[:0]
	return &shadow.walker
}

// scratchValues returns room for the values of one record. The room is not cleared.
func (shadow *rlShadowStack) scratchValues(count int) []rlValue {
	if len(shadow.values) < count {
		shadow.values = make([]rlValue, count+8)
	}
	return shadow.values[:count]
}

// top returns the call that is running within the context, or nil.
func (shadow *rlShadowStack) top() *rlFrame {
	if shadow == nil || shadow.depth <= shadow.contextDepth {
		return nil
	}
	return shadow.frames[shadow.depth-1]
}

// parent returns the span that is the parent of whatever begins now, and the line that it is at. It sends that span if it was withheld.
func (shadow *rlShadowStack) parent() (*rlSpan, int) {
	top := shadow.top()
	if top == nil {
		return getg().rootline.context, 0
	}
	top.sendWithheld()
	return top.span, top.line()
}

// rlInnermostSentSpan returns the innermost call of a goroutine that has been sent, or else its context, with the current line.
func rlInnermostSentSpan(gp *g) (*rlSpan, int) {
	for f := gp.rootline.shadow.top(); f != nil; f = f.caller {
		if !f.withheld {
			return f.span, f.line()
		}
	}
	return gp.rootline.context, 0
}

// rlWillSpawn is called before a goroutine is made, and keeps the parent span for it. The runtime also starts goroutines of its own,
// even while it allocates.
func rlWillSpawn() {
	gp := getg()
	own := &gp.rootline
	if own.shadow == nil && own.context == nil || gp.m.mallocing != 0 {
		return
	}
	shadow := rlShadowStackIfRecording()
	if shadow == nil {
		return
	}
	parent, _ := shadow.parent()
	rlLock()
	own.childContext = parent.retain()
	if shadow.top() != nil && rlCanWrite() {
		rlBegin(rlRecordSpawn, 0).uint(parent.id()).end()
	}
	rlUnlock()
}

// rlSpawned gives a new goroutine the context that rlWillSpawn kept.
func rlSpawned(parent, child *g) {
	child.rootline.context, parent.rootline.childContext = parent.rootline.childContext, nil
}

// rlGoroutineEnded sends the goroutine's counts, and resets its state for the next use of its g.
func rlGoroutineEnded() {
	own := &getg().rootline
	if own.shadow == nil && own.context == nil {
		return
	}
	shadow := own.shadow
	if shadow != nil {
		shadow.folds.flush()
		shadow.setLastPanic(nil)
		shadow.depth, shadow.contextDepth, shadow.muted, shadow.locals = 0, 0, 0, [len(shadow.locals)]any{}
	}
	rlLock()
	own.context.release()
	rlUnlock()
	own.context = nil
}
