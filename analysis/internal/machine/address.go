package machine

import (
	"math/bits"

	"heddle/analysis/internal/ir"
)

// Every address fits in 32 bits, for either pointer size. A thread takes its objects from arenas of
// its own, one for each size class, and an arena's chunks are placed by a hash of the thread's
// ancestry. So an address depends on the thread's own history and not on the schedule, unless two
// chunks collide, when the later one moves on.
const (
	pageBits      = 12
	directoryBits = 10

	functionsStart = 0x0001_0000
	functionSize   = 16
	smallStart     = 0x0100_0000
	largeStart     = 0x6000_0000
	largeEnd       = 0xf000_0000

	sizeClasses   = 31
	maxObjectSize = 1<<(sizeClasses-1) - 2<<pageBits
	// margin keeps a pointer just before or just past an object inside the object's slot.
	margin = 16
)

// addressSpace maps addresses to objects. It only grows: a slot outlives the executions that use it.
type addressSpace struct {
	directory [1 << directoryBits]*[1 << directoryBits]*chunk
	objects   []*Object // by ObjectID
	bytes     int64
}

// chunk is a run of pages, cut into slots of one size.
type chunk struct {
	base  uint32
	class uint8
	slots []ObjectID
}

// arena hands out one thread's slots of one size, in order.
type arena struct {
	seed    uint64
	class   uint8
	objects []*Object
	used    int
	last    *chunk
}

func (s *addressSpace) chunkAt(page uint32) *chunk {
	if table := s.directory[page>>directoryBits]; table != nil {
		return table[page&(1<<directoryBits-1)]
	}
	return nil
}

// find returns the object whose slot holds an address, or 0.
func (s *addressSpace) find(address uint64) ObjectID {
	if address>>32 != 0 {
		return 0
	}
	if c := s.chunkAt(uint32(address) >> pageBits); c != nil {
		if slot := (uint32(address) - c.base) >> c.class; int(slot) < len(c.slots) {
			if id := c.slots[slot]; s.objects[id].State != Unborn {
				return id
			}
		}
	}
	return 0
}

// ObjectAt returns the object at or just beside an address, live or not, or nil.
func (m *Machine) ObjectAt(address uint64) *Object { return m.space.objects[m.space.find(address)] }

// Object returns an object by its ID, or nil for 0.
func (m *Machine) Object(id ObjectID) *Object { return m.space.objects[id] }

// arenaFor keeps private stack objects, whose slots are used again, apart from all others, whose
// slots never are: that is what catches a use after free.
func (t *Thread) arenaFor(slotSize uint64, reused bool) *arena {
	kind, class := 0, bits.Len64(slotSize-1)
	if reused {
		kind = 1
	}
	if t.arenas[kind][class] == nil {
		t.arenas[kind][class] = &arena{seed: mix(t.lineage, uint64(class<<1|kind)), class: uint8(class)}
	}
	return t.arenas[kind][class]
}

// nextSlot returns an arena's first unused slot, or nil if the address space is full.
func (s *addressSpace) nextSlot(a *arena, owner *Thread) *Object {
	if a.used < len(a.objects) {
		return a.objects[a.used]
	}
	if a.last == nil || len(a.last.slots)<<a.class >= 1<<pageBits {
		if a.last = s.place(mix(a.seed, uint64(a.used)), a.class); a.last == nil {
			return nil
		}
	}
	o := &Object{ID: ObjectID(len(s.objects)), Owner: owner, arena: a}
	o.slot = a.last.base + uint32(len(a.last.slots))<<a.class
	a.last.slots = append(a.last.slots, o.ID)
	a.objects = append(a.objects, o)
	s.objects = append(s.objects, o)
	s.bytes += 256
	return o
}

// place finds free pages for a chunk, starting from where its hash points.
func (s *addressSpace) place(hash uint64, class uint8) *chunk {
	pages := uint32(1) << max(int(class)-pageBits, 0)
	first, end := uint32(smallStart>>pageBits), uint32(largeStart>>pageBits)
	if pages > 4 {
		first, end = end, largeEnd>>pageBits
	}
	positions := (end - first) / pages
	for probe := range positions {
		page := first + uint32((hash+uint64(probe))%uint64(positions))*pages
		if s.vacant(page, pages) {
			c := &chunk{base: page << pageBits, class: class}
			for p := page; p < page+pages; p++ {
				if s.directory[p>>directoryBits] == nil {
					s.directory[p>>directoryBits] = new([1 << directoryBits]*chunk)
				}
				s.directory[p>>directoryBits][p&(1<<directoryBits-1)] = c
			}
			return c
		}
	}
	return nil
}

func (s *addressSpace) vacant(page, pages uint32) bool {
	for p := page; p < page+pages; p++ {
		if s.chunkAt(p) != nil {
			return false
		}
	}
	return true
}

// FunctionPointer returns a function's address.
func FunctionPointer(id ir.FuncID) Value {
	return Value{Bits: functionsStart + uint64(id)*functionSize}
}

// FunctionAt returns the function that has an address.
func (m *Machine) FunctionAt(address uint64) (ir.FuncID, bool) {
	offset := address - functionsStart
	return ir.FuncID(offset / functionSize), offset%functionSize == 0 && offset/functionSize < uint64(len(m.bindings))
}
