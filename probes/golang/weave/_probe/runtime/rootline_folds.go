package runtime

// rlFoldedCalls counts the calls that ended beneath one span, the owner, without being sent.
type rlFoldedCalls struct {
	owner *rlSpan
	total int
	// calls is indexed by the function's number. counted lists the functions whose count is not zero.
	calls   []uint32
	counted []*rlFunction
}

// add counts a call. It first sends the earlier counts if they belong to another span.
func (c *rlFoldedCalls) add(f *rlFunction, beneath *rlSpan) {
	if beneath != c.owner || c.total == rlUnreportedCalls {
		c.flush()
		c.owner = beneath
	}
	if f.number >= len(c.calls) {
		c.calls = append(c.calls, make([]uint32, f.number+1-len(c.calls))...)
	}
	if c.calls[f.number] == 0 {
		c.counted = append(c.counted, f)
	}
	c.calls[f.number]++
	c.total++
}

// flush sends the counts and resets them. It must be called before the owner is released.
func (c *rlFoldedCalls) flush() {
	if c.total == 0 {
		return
	}
	rlLock()
	for _, f := range c.counted {
		if rlCanWrite() {
			f.send()
			rlBegin(rlRecordCount, 0).uint(c.owner.id()).uint(uint64(f.number)).uint(uint64(c.calls[f.number])).end()
		}
		c.calls[f.number] = 0
	}
	rlUnlock()
	c.owner, c.total, c.counted = nil, 0, c.counted[:0]
}

// rlFlushAllFolds sends the counts of every goroutine as the process ends, since a blocked goroutine would never send its own.
func rlFlushAllFolds() {
	rlShadowStackIfRecording().folds.flush()
	unreported := false
	forEachGRace(func(gp *g) {
		unreported = unreported || gp.rootline.shadow != nil && gp.rootline.shadow.folds.total > 0
	})
	if !unreported {
		return
	}
	stopped := stopTheWorld(stwUnknown)
	forEachGRace(func(gp *g) {
		if shadow := gp.rootline.shadow; shadow != nil {
			shadow.folds.flush()
		}
	})
	startTheWorld(stopped)
}
