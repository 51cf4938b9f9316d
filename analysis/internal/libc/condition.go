package libc

import "heddle/analysis/internal/machine"

var conditionModels = []model{
	{"pthread_cond_init pthread_cond_destroy", func(_ *runtime, c *machine.Call) { c.Prepare(c.Pointer(0), conditionSize) }, 0},
	{"pthread_cond_wait", (*runtime).wait, scheduled},
	{"pthread_cond_signal", func(r *runtime, c *machine.Call) { r.signal(c, machine.Signal) }, scheduled},
	{"pthread_cond_broadcast", func(r *runtime, c *machine.Call) { r.signal(c, machine.Broadcast) }, scheduled},
}

// A condition variable's first word counts its sleepers, each of which has its address in sleepsOnWord.
const conditionSize = 4

// The phases of a wait.
const (
	fallingAsleep = iota
	asleep
	relocking
)

func (r *runtime) wait(c *machine.Call) {
	condition, mutex := c.Word(c.Pointer(0), conditionSize), r.mutex(c, 1)
	woken := control(c.Thread(), wokenWord)
	if c.Phase() == fallingAsleep {
		if !c.Visible(condition.Event(machine.Sleep, unguarded)) {
			return
		}
		c.Change(condition, condition.Peek()+1, machine.Synchronizes)
		c.Poke(control(c.Thread(), sleepsOnWord), condition.Address())
		r.release(c, mutex)
		c.SetPhase(asleep)
	}
	if c.Phase() == asleep {
		waking := woken.Event(machine.Wake, whenSet)
		waking.About = condition.Address()
		if !c.Visible(waking) {
			return
		}
		c.Change(woken, 0, machine.Synchronizes)
		c.SetPhase(relocking)
	}
	r.lock(c, mutex)
}

func (r *runtime) signal(c *machine.Call, kind machine.EventKind) {
	condition := c.Word(c.Pointer(0), conditionSize)
	if !c.Visible(condition.Event(kind, unguarded)) {
		return
	}
	var sleepers []*machine.Thread
	if condition.Peek() != 0 {
		for _, t := range c.Machine().Threads {
			if control(t, sleepsOnWord).Peek() == condition.Address() {
				sleepers = append(sleepers, t)
			}
		}
	}
	if len(sleepers) == 0 {
		c.Observe(condition)
		return
	}
	remaining := 0
	if kind == machine.Signal {
		chosen := c.Choose("which waiter wakes", len(sleepers))
		remaining, sleepers = len(sleepers)-1, sleepers[chosen:chosen+1]
	}
	c.Change(condition, uint32(remaining), machine.Synchronizes)
	for _, t := range sleepers {
		c.Poke(control(t, sleepsOnWord), 0)
		c.Change(control(t, wokenWord), 1, machine.Synchronizes)
	}
}
