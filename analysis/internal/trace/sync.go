package trace

import (
	"strings"

	"heddle/analysis/internal/machine"
)

const (
	unlocked = "unlocked"
	freed    = "freed"
)

// operation is a library event that has begun. What came of it is in the machine's log.
type operation struct {
	machine.Event
	function string
	// object and kind are the name and the type of what it works on.
	object, kind string
	firstAccess  int
}

func (w *watcher) event(c *machine.Call, e machine.Event) {
	if w.done {
		return
	}
	w.catchUp()
	op := &operation{Event: e, function: c.Name(), firstAccess: len(w.m.Accesses)}
	switch o := w.m.Object(e.Object); {
	case e.Kind == machine.Join:
		w.act("join", w.threads[o.Owner.Number].Name)
	case e.Kind == machine.Exit:
		w.act("end", "")
	case e.Kind == machine.Free:
		w.act("free", w.object(o))
		w.bury(o)
	case e.About != 0 && e.Kind != machine.Spawn:
		op.object, op.kind = w.syncObject(e.About)
		w.operation = op
	}
}

func isLock(typeName string) bool {
	return typeName == "" || strings.Contains(typeName, "mutex") || strings.Contains(typeName, "mtx") || strings.Contains(typeName, "lock")
}

func (w *watcher) finishOperation() {
	op := w.operation
	w.operation = nil
	var exclusive, wrote bool
	var woken []string
	for _, a := range w.m.Accesses[min(op.firstAccess, len(w.m.Accesses)):] {
		if o := w.m.Object(a.Object); o.Storage == machine.Control && o.Owner != w.running.thread && a.Kind&machine.Writes != 0 {
			woken = append(woken, w.threads[o.Owner.Number].Name)
		}
		exclusive = exclusive || a.Role == machine.Locks
		wrote = wrote || a.Kind&machine.Writes != 0
	}
	takes := (op.Kind == machine.Lock || op.Kind == machine.TryLock) && isLock(op.kind)
	switch {
	case takes && !wrote && op.Kind == machine.TryLock:
		w.act("fail to lock", op.object)
	case takes && wrote && !exclusive && strings.Contains(op.kind, "rwlock"):
		w.act("read-lock", op.object)
		w.changeLock(lockChange{lock: op.object, taken: true, shared: true})
	case takes:
		w.act("lock", op.object)
	case op.Kind == machine.Unlock && isLock(op.kind):
		w.act("unlock", op.object)
		if wrote && !w.releases(op.firstAccess) {
			w.changeLock(lockChange{lock: op.object})
		}
	default:
		w.describeSync(op, woken)
	}
}

func (w *watcher) describeSync(op *operation, woken []string) {
	switch op.Kind {
	case machine.Sleep:
		w.act("wait on", op.object)
	case machine.Wake:
		w.act("wake from", op.object)
	case machine.Signal:
		w.act(op.function[strings.LastIndex(op.function, "_")+1:], op.object)
		if len(woken) > 0 {
			w.act("wakes", strings.Join(woken, ", "))
		} else if !strings.HasPrefix(op.kind, "sem") {
			w.act("wakes nobody", "")
		}
	default:
		w.act(strings.TrimPrefix(op.function, "pthread_"), op.object)
	}
}

func (w *watcher) releases(firstAccess int) bool {
	for _, a := range w.m.Accesses[firstAccess:] {
		if a.Role == machine.Unlocks {
			return true
		}
	}
	return false
}

// logged notes an entry of the machine's log that is no plain read or write.
func (w *watcher) logged(a *machine.Access) {
	o := w.m.Object(a.Object)
	switch {
	case o.Internal || !w.memory.isShared(o):
	case a.Role == machine.Frees && o.Storage != machine.Heap && a.Offset == 0:
		w.act("end the life of", w.object(o))
		w.bury(o)
	case a.Role == machine.Prepares && a.Offset == w.syncPart(o, a.Offset).start():
		w.act(w.preparation(), w.lvalue(o, w.syncPart(o, a.Offset).path))
	case a.Role == machine.Locks || a.Role == machine.Unlocks:
		lock, state := w.memory.cell(o, w.syncPart(o, a.Offset)), unlocked
		if a.Role == machine.Locks {
			state = "held by " + w.threads[a.Thread].Name
		}
		w.changeLock(lockChange{lock: lock.Name, taken: a.Role == machine.Locks})
		w.current().change(lock, state)
	}
}

// preparation tells the initializing of a sync object from its destruction, which the log does not.
func (w *watcher) preparation() string {
	if strings.HasSuffix(w.running.callee, "_destroy") {
		return "destroy"
	}
	return "initialize"
}

func (w *watcher) changeLock(change lockChange) {
	change.thread = w.running.thread.Number
	w.acting().changeLock(change)
}

// bury marks the known cells of an object that is freed.
func (w *watcher) bury(o *machine.Object) {
	for _, c := range w.memory.cellsOf(o) {
		w.current().change(c, freed)
	}
}

// syncPart returns the sync object that holds a word.
func (n *namer) syncPart(o *machine.Object, offset uint32) part {
	return partsOf(n.m.Program, o, offset, 4, 0)[0]
}

// syncObject returns the name and the type of the sync object at an address.
func (n *namer) syncObject(address uint32) (name, typeName string) {
	o := n.m.ObjectAt(uint64(address))
	if o.Storage == machine.Control {
		return n.threads[o.Owner.Number].Name, "pthread_t"
	}
	p := n.syncPart(o, address-o.Base)
	if typeName = n.m.Program.Types[p.id].Name; !machine.IsSyncType(typeName) {
		typeName = "" // a typedef of the program's own hides it
	}
	return n.lvalue(o, p.path), typeName
}

// waitsFor says why a thread is not enabled, and names what it waits for.
func (n *namer) waitsFor(t *machine.Thread) (reason, object string) {
	waiter := n.m.Waiter(t)
	switch {
	case waiter.Spinning:
		return "spins on " + waiter.On, waiter.On
	case n.m.Ready(t):
		return "waits to get through its atomic section", waiter.On
	case waiter.Kind == machine.Join:
		return "waits for " + n.threads[waiter.For].Name + " to end", n.threads[waiter.For].Name
	}
	object = waiter.On
	if t.Next.About != 0 {
		object, _ = n.syncObject(t.Next.About)
	}
	if waiter.Kind == machine.Wake {
		return "waits on " + object, object
	}
	return "waits for " + object, object
}
