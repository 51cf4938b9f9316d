package machine

import (
	"fmt"

	"heddle/analysis/internal/ir"
)

// locate finds bytes that a Model is about to access.
func (c *Call) locate(pointer Value, size uint64, kind AccessKind) (*Object, uint32) {
	o, offset := c.m.locate(pointer, size, kind)
	if o.Shared && !c.visible && !c.m.alone() && c.thread.sectionDepth == 0 {
		c.Unsupported("this use of shared memory by `%s`", c.Name())
	}
	c.m.use(o, kind)
	return o, offset
}

// Load reads 1 to 8 bytes, as plain code would.
func (c *Call) Load(pointer Value, size uint32) Value {
	c.m.poll()
	o, offset := c.locate(pointer, uint64(size), Reads)
	return c.m.loadFrom(o, offset, size, ir.Plain)
}

// Store writes 1 to 8 bytes, as plain code would.
func (c *Call) Store(pointer Value, size uint32, v Value) {
	c.m.poll()
	o, offset := c.locate(pointer, uint64(size), Writes)
	c.m.storeTo(o, offset, size, c.m.Resize(v, uint8(size*8)), ir.Plain)
}

// Copy is memmove, all within the current event.
func (c *Call) Copy(target, source Value, size uint64) {
	if size > 0 {
		from, offset := c.locate(source, size, Reads)
		to, at := c.locate(target, size, Writes)
		c.m.copyBlock(to, at, from, offset, uint32(size))
	}
}

// MoveBlock is memmove or, if fills is set, memset, in as many events as compiled code would take.
// It uses the phase. If it reports that it is not done, the Model must return.
func (c *Call) MoveBlock(target, source Value, size uint64, fills bool) bool {
	paused := !c.m.moveBlock(c.thread.top(), target, source, size, 1, fills)
	c.suspended, c.paused = paused, paused
	return !paused
}

// Prepare zeroes a sync object, as a plain write.
func (c *Call) Prepare(pointer Value, size uint32) {
	o, offset := c.locate(pointer, uint64(size), Writes)
	c.m.fillBlock(o, offset, size, Value{}, Prepares)
}

// Allocate makes an object. A heap object takes its name and type from where the call puts it.
func (c *Call) Allocate(size uint64, align int, origin Origin) *Object {
	m, t := c.m, c.thread
	origin.Site = t.Site()
	if origin.Storage == Heap && !origin.Internal {
		origin.Name, origin.Type = c.holder()
	}
	t.effects++
	o := m.allocate(t, size, align, origin)
	if origin.Zeroed && !origin.Internal && m.LogAlone && size > 0 {
		m.touchBlock(o, 0, o.Size, Writes, Data) // the zeros are a definition
	}
	return o
}

// holder looks through wrappers such as xmalloc, whose own variable says nothing of the type.
func (c *Call) holder() (string, ir.TypeID) {
	const mostWrappers = 3
	frames := c.thread.Frames()
	for i := len(frames) - 1; i >= max(0, len(frames)-1-mostWrappers); i-- {
		f := &frames[i]
		site := &f.Function.Calls[f.Function.Code[f.PC].Imm]
		if !f.Function.Library && site.Holder != "" && c.m.Program.Types[site.Pointee].Size > 0 {
			return site.Holder, site.Pointee
		}
		if results := f.Function.Results; len(results) != 1 || results[0].Class != ir.Pointer {
			break
		}
	}
	return c.site.Holder, 0
}

// Block returns the heap object that a pointer is the start of, freed or not, or fails.
func (c *Call) Block(pointer Value) *Object {
	address := c.m.Pin(pointer)
	o := c.Target(pointer)
	switch {
	case o == nil:
		c.Crash(Memory, fmt.Sprintf("invalid free: %#x was not allocated", address))
	case o.Storage != Heap:
		c.Crash(Memory, "invalid free of "+c.m.describeObject(o)+", which is not on the heap", c.m.history(o)...)
	case address != uint64(o.Base):
		c.Crash(Memory, fmt.Sprintf("invalid free: the pointer is %d bytes into %s",
			int64(address)-int64(o.Base), c.m.describeObject(o)), c.m.history(o)...)
	}
	return o
}

// Free frees a Block, within the current event.
func (c *Call) Free(o *Object) {
	if o.State != Live {
		c.m.recordAfterFree(o)
		c.Crash(Memory, "double free of "+c.m.describeObject(o), c.m.history(o)...)
	}
	c.thread.effects++
	c.m.free(o)
}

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

// Poke writes a word without logging it, on the same terms as Peek.
func (c *Call) Poke(w Word, value uint32) {
	c.m.use(w.Object, Writes)
	c.m.overwrite(w.Object, w.Offset, 4, Number(uint64(value)))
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
	m := c.m
	m.use(w.Object, Writes)
	access := Access{Kind: Reads | Writes, Role: role, Old: Number(uint64(w.Peek())), New: Number(uint64(value))}
	// Taking a lock and giving it back is no progress, unless someone can see that it was taken.
	if access.Old != access.New && (role == Synchronizes || m.locksProbed || m.alone() || !w.Object.Shared) {
		c.thread.effects++
	}
	m.write(w.Object, w.Offset, 4, access.New)
	c.logWord(w, &access)
}

func (c *Call) logWord(w Word, access *Access) {
	if w.Object.Shared {
		access.Order, access.Valued = ir.Sequential, true
		c.m.record(w.Object, w.Offset, 4, access)
	}
	c.m.notify(w.Object, w.Offset, 4, access.Kind)
}
