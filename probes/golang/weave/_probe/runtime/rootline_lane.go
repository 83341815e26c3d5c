package runtime

// rlGoroutine is a field of each g.
type rlGoroutine struct {
	lane *rlLane
	// context is the parent of what begins with no call beneath it: a test, a request, or whoever started the goroutine.
	context *rlSpan
	// handed is the context of the goroutine that this one is about to start.
	handed *rlSpan
}

// An rlLane is what one goroutine is in the middle of. It is used again with its g.
type rlLane struct {
	// frames has the open calls up to the depth. Those below the floor began before the context did.
	frames       []*rlFrame
	depth, floor int
	// busy says that the probe itself is running, and muted is above zero while calls are left out.
	busy  bool
	muted int

	walker rlWalker
	folds  rlFolds
	// values has those of the record that is being sent.
	values []rlValue
	// thrown is the last panic.
	thrown *rlThrown
	// locals are for the hooks in other packages.
	locals [7]any
}

// rlCurrentLane returns nil if nothing is to be recorded now.
func rlCurrentLane() *rlLane {
	gp := getg()
	if rlState.Load() != rlOn && !rlStarted() || gp.m.locks != 0 || gp != gp.m.curg {
		return nil
	}
	if gp.rootline.lane == nil {
		gp.rootline.lane = new(rlLane)
	}
	if gp.rootline.lane.busy {
		return nil
	}
	return gp.rootline.lane
}

// room returns places for some values, which still hold earlier ones.
func (l *rlLane) room(count int) []rlValue {
	if len(l.values) < count {
		l.values = make([]rlValue, count+8)
	}
	return l.values[:count]
}

// top returns the call that is running within the context, or nil.
func (l *rlLane) top() *rlFrame {
	if l == nil || l.depth <= l.floor {
		return nil
	}
	return l.frames[l.depth-1]
}

// parent returns the span under which something begins now, and the line that it is at.
func (l *rlLane) parent() (*rlSpan, int) {
	top := l.top()
	if top == nil {
		return getg().rootline.context, 0
	}
	top.reveal()
	return top.span, top.line()
}

// rlRunning is the same for any goroutine, but sends nothing: it goes by the nearest call that has been sent.
func rlRunning(gp *g) (*rlSpan, int) {
	for f := gp.rootline.lane.top(); f != nil; f = f.below {
		if !f.withheld {
			return f.span, f.line()
		}
	}
	return gp.rootline.context, 0
}

// rlWillSpawn comes before a goroutine is made. The runtime also makes its own, in the middle of anything.
func rlWillSpawn() {
	gp := getg()
	own := &gp.rootline
	if own.lane == nil && own.context == nil || gp.m.mallocing != 0 {
		return
	}
	l := rlCurrentLane()
	if l == nil {
		return
	}
	parent, _ := l.parent()
	rlLock()
	if own.handed = parent.hold(); l.top() != nil && rlFlows() {
		rlBegin(rlRecordSpawn, 0).uint(parent.id()).end()
	}
	rlUnlock()
}

func rlSpawned(parent, child *g) {
	child.rootline.context, parent.rootline.handed = parent.rootline.handed, nil
}

func rlGoroutineEnded() {
	own := &getg().rootline
	if own.lane == nil && own.context == nil {
		return
	}
	l := own.lane
	if l != nil {
		l.folds.tell()
		l.setThrown(nil)
		l.depth, l.floor, l.muted, l.locals = 0, 0, 0, [len(l.locals)]any{}
	}
	rlLock()
	own.context.release()
	rlUnlock()
	own.context = nil
}
