package machine

import (
	"math/bits"

	"heddle/analysis/internal/ir"
)

// maxPiecewise is the largest copy of shared memory that other threads can see half done.
const maxPiecewise = 128

const wholeCopies = "a copy or fill of more than 128 shared bytes is one step"

// moveBlock runs memmove or, if fills is set, memset with the byte in source. It reports whether it
// is done: a small block that is shared moves a word at a time, each read and write an event.
func (m *Machine) moveBlock(f *Frame, target, source Value, size uint64, align int64, fills bool) bool {
	if size == 0 {
		return true
	}
	var from *Object
	var offset uint32
	if !fills {
		from, offset = m.locate(source, size, Reads)
	}
	to, at := m.locate(target, size, Writes)
	if to.Shared || (from != nil && from.Shared) {
		if size <= maxPiecewise {
			return m.movePieces(f, to, at, from, offset, uint32(size), source, m.pieceSize(at|offset|uint32(size), align))
		}
		if !m.proceed(Event{Kind: Opaque, Object: to.ID, Offset: at, Size: uint32(size)}) {
			return false
		}
		if !m.alone() && m.current.sectionDepth == 0 {
			m.Notices.Assume(wholeCopies)
		}
	}
	if fills {
		m.fillBlock(to, at, uint32(size), source, Data)
	} else {
		m.copyBlock(to, at, from, offset, uint32(size))
	}
	return true
}

// pieceSize follows the type's alignment where the compiler knows one, so that pieces are fields.
func (m *Machine) pieceSize(offsets uint32, align int64) uint32 {
	largest := m.pointerSize()
	if align > 1 {
		largest = min(largest, uint32(align))
	}
	return 1 << bits.TrailingZeros32(offsets|largest)
}

// movePieces counts its progress in the frame's phase: two for each piece, the read and the write.
func (m *Machine) movePieces(f *Frame, to *Object, at uint32, from *Object, offset, size uint32, filler Value, piece uint32) bool {
	for ; uint32(f.phase/2)*piece < size; f.phase++ {
		done := uint32(f.phase/2) * piece
		if from == to && at > offset {
			done = size - piece - done
		}
		switch {
		case f.phase%2 == 1:
			if to.Shared && !m.proceed(Event{Kind: Write, Object: to.ID, Offset: at + done, Size: piece}) {
				return false
			}
			m.storeTo(to, at+done, piece, f.held, ir.Plain)
		case from == nil:
			width := uint8(piece * 8)
			f.held = m.Binary(ir.Mul, width, m.Resize(filler, width), Number(everyByte&mask(width)))
		default:
			if from.Shared && !m.proceed(Event{Kind: Read, Object: from.ID, Offset: offset + done, Size: piece}) {
				return false
			}
			f.held = m.loadFrom(from, offset+done, piece, ir.Plain)
		}
	}
	f.phase, f.held = 0, Value{}
	return true
}

func (m *Machine) copyBlock(to *Object, at uint32, from *Object, offset, size uint32) {
	m.use(from, Reads)
	m.use(to, Writes)
	m.touchBlock(from, offset, size, Reads, Data)
	if size <= maxPiecewise && from != to && !to.Shared {
		// Word by word, so that a struct copied on every lap does not hide a spin.
		for done := uint32(0); done < size; done += 8 {
			piece := min(8, size-done)
			m.overwrite(to, at+done, piece, m.read(from, offset+done, piece))
		}
	} else {
		m.copyBytes(to, at, from, offset, size)
		m.current.effects++
	}
	m.touchBlock(to, at, size, Writes, Data)
}

func (m *Machine) fillBlock(o *Object, offset, size uint32, with Value, role Role) {
	m.use(o, Writes)
	m.fillBytes(o, offset, size, with)
	m.noteFirstWrite(o)
	m.touchBlock(o, offset, size, Writes, role)
}

func (m *Machine) touchBlock(o *Object, offset, size uint32, kind AccessKind, role Role) {
	m.Instructions += int64(size / 16)
	if o.Shared {
		m.record(o, offset, size, &Access{Kind: kind, Role: role})
	}
	m.notify(o, offset, size, kind)
}
