package machine

import "heddle/analysis/internal/ir"

const wholeCalls = "a library call that formats or parses shared memory is one step"

// Claim makes the rest of a Scheduled Model one event, if a pointer is to shared memory. The thread
// may pause here, and the Model then runs again from its top.
//
// A thread that could tell this from a run of plain accesses would race with one of them. So the
// verdict rests on it only when races are not checked.
func (c *Call) Claim(pointer Value) {
	m := c.m
	if c.visible || !c.IsShared(pointer) {
		return
	}
	if !c.Visible(Event{Kind: Opaque}) {
		panic(halt{})
	}
	if m.Checks&Race == 0 && !m.alone() && c.thread.sectionDepth == 0 {
		m.Notices.Assume(wholeCalls)
	}
}

// LoadAlone is a load that is an event of its own. If it reports false, the Model must return.
func (c *Call) LoadAlone(pointer Value, size uint32) (Value, bool) {
	c.m.poll()
	o, offset, now := c.m.reach(pointer, size, Read, Reads)
	if c.suspended, c.paused = !now, !now; !now {
		return Value{}, false
	}
	return c.m.loadFrom(o, offset, size, ir.Plain), true
}

// StoreAlone is a store that is an event of its own. If it reports false, the Model must return.
func (c *Call) StoreAlone(pointer Value, size uint32, v Value) bool {
	o, offset, now := c.m.reach(pointer, size, Write, Writes)
	if c.suspended, c.paused = !now, !now; now {
		c.m.storeTo(o, offset, size, v, ir.Plain)
	}
	return now
}

// Initialize fills an object that the call has just allocated, and that no other thread can know yet.
func (c *Call) Initialize(pointer Value, bytes []Value) {
	o, _ := c.m.locate(pointer, uint64(len(bytes)), Writes)
	for offset, b := range bytes {
		c.m.storeTo(o, uint32(offset), 1, b, ir.Plain)
	}
}
