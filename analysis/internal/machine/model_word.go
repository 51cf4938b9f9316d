package machine

import (
	"cmp"

	"heddle/analysis/internal/ir"
)

// Word is a 32-bit word of a sync object, or of a thread's Control object.
type Word struct {
	Object *Object
	Offset uint32
}

// Word locates the first word of a sync object of some size.
func (c *Call) Word(pointer Value, size uint32) Word {
	o, offset := c.m.locate(pointer, uint64(size), Writes)
	return Word{o, offset}
}

// WordAt returns a word whose Address the library has kept.
func (c *Call) WordAt(address uint32) Word {
	o := c.m.ObjectAt(uint64(address))
	return Word{o, address - o.Base}
}

// At returns a later word of the same object.
func (w Word) At(offset uint32) Word { return Word{w.Object, w.Offset + offset} }

// Address is where the word is.
func (w Word) Address() uint32 { return w.Object.Base + w.Offset }

// Event returns an event on the word.
func (w Word) Event(kind EventKind, guard Guard) Event {
	return Event{Kind: kind, Object: w.Object.ID, Offset: w.Offset, Size: 4, Guard: guard, About: w.Address()}
}

// Peek reads the word without logging it; it is 0 if the object is dead. That is sound only for a
// word that other threads change along with one that the same event logs.
func (w Word) Peek() uint32 {
	if w.Object.State != Live {
		return 0
	}
	return w.Object.word(w.Offset)
}

// Unwritten reports whether the word is uninitialized.
func (w Word) Unwritten() bool {
	return w.Object.State == Live && w.Object.contents.marks[w.Offset] == uninitializedByte
}

// Poke writes a word without logging it, on the same terms as Peek.
func (c *Call) Poke(w Word, value uint32) {
	c.m.use(w.Object, Writes)
	c.m.overwrite(w.Object, w.Offset, 4, Number(uint64(value)))
}

// PokeQuietly is a Poke that the thread will take back by itself, and that is no progress.
func (c *Call) PokeQuietly(w Word, value uint32) {
	c.m.use(w.Object, Writes)
	c.m.write(w.Object, w.Offset, 4, Number(uint64(value)))
}

// PeekValue is Peek for a pointer-sized value, which may be symbolic.
func (c *Call) PeekValue(w Word) Value {
	c.m.use(w.Object, Reads)
	return c.m.read(w.Object, w.Offset, c.m.pointerSize())
}

// PokeValue is Poke for a pointer-sized value.
func (c *Call) PokeValue(w Word, v Value) {
	c.m.use(w.Object, Writes)
	c.m.overwrite(w.Object, w.Offset, c.m.pointerSize(), c.m.Resize(v, c.m.pointerWidth()))
}

// Observe reads a word, and acquires what its last Change released.
func (c *Call) Observe(w Word) uint32 {
	c.m.use(w.Object, Reads)
	old := Number(uint64(w.Peek()))
	c.logWord(w, &Access{Kind: Reads, Role: Synchronizes, Old: old, New: old})
	return uint32(old.Bits)
}

// Change updates a word, both acquiring and releasing. Its role is Synchronizes, Locks or Unlocks.
func (c *Call) Change(w Word, value uint32, role Role) {
	// Taking a lock and giving it back is no progress, unless someone can see that it was taken.
	c.update(w, value, &Access{Role: role}, role == Synchronizes || c.m.locksProbed)
	if role == Unlocks {
		c.m.passUnlock(c.thread)
	}
}

// Passage is how an update that a thread will take back changes what it holds.
type Passage uint8

// The passages.
const (
	Shares   Passage = iota + 1 // takes a lock that others may hold too
	Unshares                    // gives it back
	Queues                      // joins or leaves a queue, which keeps nobody out
)

// Passage is 0 unless the access was made by Pass.
func (a *Access) Passage() Passage { return a.passage }

// Pass is a Change that Synchronizes, and that is no progress by itself.
func (c *Call) Pass(w Word, value uint32, passage Passage) {
	c.update(w, value, &Access{Role: Synchronizes, passage: passage}, c.m.locksProbed && passage != Queues)
	if passage == Unshares {
		c.m.passUnlock(c.thread)
	}
}

// Tally updates a word, and orders nothing. It returns the old value.
func (c *Call) Tally(w Word, value uint32) uint32 {
	old := w.Peek()
	c.update(w, value, &Access{Role: Synchronizes, Order: ir.Relaxed}, true)
	return old
}

func (c *Call) update(w Word, value uint32, access *Access, noticed bool) {
	m := c.m
	m.use(w.Object, Writes)
	access.Kind, access.Old, access.New = Reads|Writes, Number(uint64(w.Peek())), Number(uint64(value))
	if access.Old != access.New && (noticed || m.alone() || !w.Object.Shared) {
		c.thread.effects++
	}
	m.write(w.Object, w.Offset, 4, access.New)
	c.logWord(w, access)
}

func (c *Call) logWord(w Word, access *Access) {
	if w.Object.Shared {
		access.Order, access.Valued = cmp.Or(access.Order, ir.Sequential), true
		c.m.record(w.Object, w.Offset, 4, access)
	}
	c.m.notify(w.Object, w.Offset, 4, access.Kind)
}
