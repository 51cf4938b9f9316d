package libc

import "heddle/analysis/internal/machine"

var spinlockModels = []model{
	{"pthread_spin_init", func(_ *runtime, c *machine.Call) { c.Prepare(c.Pointer(0), spinlockSize) }, 0},
	{"pthread_spin_destroy", posix(destroySpinlock), 0},
	{"pthread_spin_lock", posix(spinning(blocks)), scheduled},
	{"pthread_spin_trylock", posix(spinning(tries)), scheduled | probesLocks},
	{"pthread_spin_unlock", func(_ *runtime, c *machine.Call) {
		if lock := spinlock(c); c.Visible(lock.Event(machine.Unlock, unguarded)) {
			releaseOwned(c, lock)
		}
	}, scheduled},
}

// A spinlock is its owner's handle, or 0.
const spinlockSize = 4

func spinlock(c *machine.Call) machine.Word { return c.Word(c.Pointer(0), spinlockSize) }

func destroySpinlock(_ *runtime, c *machine.Call) int {
	if lock := spinlock(c); lock.Peek() != 0 {
		c.Observe(lock)
		c.Report(machine.API, nameOf(c, lock)+" is destroyed while it is locked")
		return errBusy
	}
	c.Prepare(c.Pointer(0), spinlockSize)
	return 0
}

func spinning(p patience) operation {
	return func(r *runtime, c *machine.Call) int {
		switch lock := spinlock(c); {
		case !c.Visible(p.attempt(lock, whenFree)):
		case lock.Peek() != 0:
			return r.giveUp(c, p, lock)
		default:
			c.Change(lock, self(c), machine.Locks)
		}
		return 0
	}
}
