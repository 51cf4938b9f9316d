package libc

import "heddle/analysis/internal/machine"

var rwlockModels = []model{
	{"pthread_rwlock_init", func(_ *runtime, c *machine.Call) { initialize(c, rwlockSize) }, 0},
	{"pthread_rwlock_destroy", posix(func(_ *runtime, c *machine.Call) int { return destroy(c, rwlockSize, "it is locked") }), 0},
	{"pthread_rwlock_rdlock", posix(readLocking(blocks)), scheduled},
	{"pthread_rwlock_tryrdlock", posix(readLocking(tries)), scheduled | probesLocks},
	{"pthread_rwlock_timedrdlock pthread_rwlock_clockrdlock", posix(readLocking(timed)), scheduled | probesLocks},
	{"pthread_rwlock_wrlock", posix(writeLocking(blocks)), scheduled},
	{"pthread_rwlock_trywrlock", posix(writeLocking(tries)), scheduled | probesLocks},
	{"pthread_rwlock_timedwrlock pthread_rwlock_clockwrlock", posix(writeLocking(timed)), scheduled | probesLocks},
	{"pthread_rwlock_unlock", (*runtime).unlockReadWrite, scheduled},
}

// A read-write lock's first word is its writer's handle, or else counts its readers. Every handle is
// above mostReaders. As by default in glibc, a waiting writer keeps no reader out.
const (
	rwlockSize  = 12
	mostReaders = 0xffff
)

var whenUnwritten = machine.Guard{Mask: ^uint32(mostReaders), Owned: true}

// enterReadWrite runs the event of a lock call. Unless it admits the caller, the call is over.
func (r *runtime) enterReadWrite(c *machine.Call, p patience, guard machine.Guard) (lock machine.Word, admitted bool, failure int) {
	lock = c.Word(c.Pointer(0), rwlockSize)
	event, relocks := p.attempt(lock, guard), lock.Peek() == self(c) && p != tries
	if relocks {
		event = lock.Event(machine.Sync, unguarded)
	}
	if !c.Visible(event) {
		return lock, false, 0
	}
	checkLife(c, lock)
	switch {
	case relocks:
		c.Observe(lock)
		return lock, false, errDeadlock
	case !guard.Holds(lock.Peek()):
		return lock, false, r.giveUp(c, p, lock)
	}
	return lock, true, 0
}

func readLocking(p patience) operation {
	return func(r *runtime, c *machine.Call) int {
		lock, admitted, failure := r.enterReadWrite(c, p, whenUnwritten)
		if !admitted {
			return failure
		}
		if lock.Peek() == mostReaders {
			c.Observe(lock)
			return errAgain
		}
		c.Pass(lock, lock.Peek()+1, machine.Shares)
		held := ownEntry(c, lock.Address()).At(entryCount)
		c.Poke(held, held.Peek()+1)
		return 0
	}
}

func writeLocking(p patience) operation {
	return func(r *runtime, c *machine.Call) int {
		lock, admitted, failure := r.enterReadWrite(c, p, whenFree)
		if admitted {
			c.Change(lock, self(c), machine.Locks)
		}
		return failure
	}
}

func (r *runtime) unlockReadWrite(c *machine.Call) {
	lock := c.Word(c.Pointer(0), rwlockSize)
	if !c.Visible(lock.Event(machine.Unlock, unguarded)) {
		return
	}
	checkLife(c, lock)
	readers := lock.Peek()
	if readers == 0 || readers > mostReaders {
		releaseOwned(c, lock)
		return
	}
	if held := ownEntry(c, lock.Address()).At(entryCount); held.Peek() > 0 {
		c.Poke(held, held.Peek()-1)
		c.Pass(lock, readers-1, machine.Unshares)
		return
	}
	c.Change(lock, readers-1, machine.Synchronizes)
	reportForeignUnlock(c, lock)
}
