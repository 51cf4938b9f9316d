package libc

import (
	"math"

	"heddle/analysis/internal/machine"
)

var semaphoreModels = []model{
	{"sem_init", viaErrno(initSemaphore), 0},
	{"sem_destroy", destroySemaphore, 0},
	{"sem_wait", viaErrno(decrementing(blocks)), scheduled},
	{"sem_trywait", viaErrno(decrementing(tries)), scheduled},
	{"sem_timedwait sem_clockwait", viaErrno(decrementing(timed)), scheduled},
	{"sem_post", viaErrno(post), scheduled},
	{"sem_getvalue", func(_ *runtime, c *machine.Call) {
		c.Store(c.Pointer(1), 4, machine.Number(uint64(c.Observe(c.Word(c.Pointer(0), semaphoreSize))&mostPermits)))
	}, 0},
}

// A semaphore's first word is its value.
const (
	semaphoreSize = 12
	mostPermits   = math.MaxInt32
)

func initSemaphore(_ *runtime, c *machine.Call) int {
	permits := uint32(c.Uint(2))
	if permits > mostPermits {
		return errInvalid
	}
	c.Poke(initialize(c, semaphoreSize), permits)
	return 0
}

// destroySemaphore lets a blocked thread through, so that it reports the misuse.
func destroySemaphore(_ *runtime, c *machine.Call) {
	destroy(c, semaphoreSize, "")
	c.Poke(c.Word(c.Pointer(0), semaphoreSize), mostPermits+1)
}

func decrementing(p patience) operation {
	return func(r *runtime, c *machine.Call) int {
		semaphore := c.Word(c.Pointer(0), semaphoreSize)
		event := p.attempt(semaphore, whenSet)
		event.Kind = machine.Sync
		if admitted := (p == tries && c.Visible(event)) || (p != tries && r.cancellably(c, event)); !admitted {
			return 0
		}
		checkLife(c, semaphore)
		switch permits := semaphore.Peek(); {
		case permits > mostPermits:
			c.Observe(semaphore)
			return errInvalid
		case permits > 0:
			c.Change(semaphore, permits-1, machine.Synchronizes)
			return 0
		case p == tries:
			c.Observe(semaphore)
			return errAgain
		}
		return r.giveUp(c, p, semaphore)
	}
}

func post(_ *runtime, c *machine.Call) int {
	semaphore := c.Word(c.Pointer(0), semaphoreSize)
	if !c.Visible(semaphore.Event(machine.Sync, unguarded)) {
		return 0
	}
	checkLife(c, semaphore)
	if semaphore.Peek() < mostPermits {
		c.Change(semaphore, semaphore.Peek()+1, machine.Synchronizes)
		return 0
	}
	if c.Observe(semaphore) == mostPermits {
		return errOverflow
	}
	return errInvalid
}
