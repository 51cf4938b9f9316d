package libc

import "heddle/analysis/internal/machine"

var mutexModels = []model{
	{"pthread_mutex_init", (*runtime).initMutex, 0},
	{"pthread_mutex_destroy", (*runtime).destroyMutex, 0},
	{"pthread_mutex_lock", func(r *runtime, c *machine.Call) { r.lock(c, r.mutex(c, 0)) }, scheduled},
	{"pthread_mutex_trylock", (*runtime).tryLock, scheduled | probesLocks},
	{"pthread_mutex_unlock", (*runtime).unlock, scheduled},
}

// A mutex's first word is its owner's handle, or 0. Only the part that every version of glibc has is used.
const mutexSize = 24

func (r *runtime) mutex(c *machine.Call, arg int) machine.Word {
	return c.Word(c.Pointer(arg), mutexSize)
}

func self(c *machine.Call) uint32 { return uint32(c.Thread().Handle().Bits) }

func nameOf(c *machine.Call, w machine.Word) string {
	return "`" + c.Machine().SyncName(uint64(w.Address())) + "`"
}

func (r *runtime) initMutex(c *machine.Call) { c.Prepare(c.Pointer(0), mutexSize) }

func (r *runtime) destroyMutex(c *machine.Call) {
	if mutex := r.mutex(c, 0); mutex.Peek() != 0 {
		c.Observe(mutex)
		c.Report(machine.API, nameOf(c, mutex)+" is destroyed while it is locked")
		c.ReturnInt(errBusy)
		return
	}
	c.Prepare(c.Pointer(0), mutexSize)
}

func (r *runtime) lock(c *machine.Call, mutex machine.Word) {
	if c.Visible(mutex.Event(machine.Lock, whenFree)) {
		c.Change(mutex, self(c), machine.Locks)
	}
}

func (r *runtime) tryLock(c *machine.Call) {
	mutex := r.mutex(c, 0)
	switch {
	case !c.Visible(mutex.Event(machine.TryLock, unguarded)):
	case mutex.Peek() == 0:
		c.Change(mutex, self(c), machine.Locks)
	default:
		c.Observe(mutex)
		c.ReturnInt(errBusy)
	}
}

func (r *runtime) unlock(c *machine.Call) {
	if mutex := r.mutex(c, 0); c.Visible(mutex.Event(machine.Unlock, unguarded)) {
		r.release(c, mutex)
	}
}

// release frees a mutex whoever holds it, as glibc does.
func (r *runtime) release(c *machine.Call, mutex machine.Word) {
	if mutex.Peek() == self(c) {
		c.Change(mutex, 0, machine.Unlocks)
		return
	}
	c.Change(mutex, 0, machine.Synchronizes)
	c.Report(machine.API, machine.ThreadName(c.Thread().Number)+" unlocks "+nameOf(c, mutex)+", which it does not hold")
}
