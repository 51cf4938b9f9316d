package libc

import "heddle/analysis/internal/machine"

var onceModels = []model{{"pthread_once call_once", runOnce, scheduled}}

// The values of a once flag, besides 0.
const (
	onceRunning = 1
	onceDone    = 2
)

// runOnce keeps, as its phase, one more than the address of any once flag that it is nested in.
func runOnce(_ *runtime, c *machine.Call) {
	flag, running := c.Word(c.Pointer(0), 4), control(c.Thread(), onceWord)
	if c.Phase() != 0 {
		if c.Visible(flag.Event(machine.Sync, unguarded)) {
			c.Change(flag, onceDone, machine.Synchronizes)
			c.Poke(running, uint32(c.Phase())-1)
		}
		return
	}
	switch {
	case !c.Visible(flag.Event(machine.Sync, machine.Guard{Mask: onceRunning})):
	case flag.Peek() == onceDone:
		c.Observe(flag)
	default:
		c.Change(flag, onceRunning, machine.Synchronizes)
		c.SetPhase(int(running.Peek() + 1))
		c.Poke(running, flag.Address())
		c.Invoke(c.Pointer(1))
	}
}

// abandonOnce lets another thread run the routine that an exiting thread is in.
func abandonOnce(c *machine.Call) {
	if address := control(c.Thread(), onceWord).Peek(); address != 0 && c.WordAt(address).Peek() == onceRunning {
		c.Change(c.WordAt(address), 0, machine.Synchronizes)
	}
}
