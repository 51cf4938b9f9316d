package machine

import "encoding/binary"

// Most loads and stores are of concrete bytes that nothing watches and no rival can see. These are
// their short ways, which report false, and do nothing, for any other.

// quietly returns the object and the offset of such an access.
func (m *Machine) quietly(t *Thread, pointer Value, width uint8) (*Object, uint64, bool) {
	o := m.space.objects[pointer.Object]
	if o == nil || pointer.Term != 0 || o.State != Live || width%8 != 0 || m.Hooks.Memory != nil || m.lifting.active {
		return nil, 0, false
	}
	offset := pointer.Bits - uint64(o.Base)
	unseen := !o.Shared && o.Owner == t
	if o.Shared {
		unseen = m.alone() && !m.LogAlone && !m.granted && m.Mode != Recording && t.Waiting == NotWaiting
	}
	return o, offset, unseen && offset < uint64(o.Size) && offset+uint64(width/8) <= uint64(o.Size) &&
		binary.LittleEndian.Uint64(o.contents.marks[offset:])&mask(width) == 0
}

func (m *Machine) loadQuietly(t *Thread, pointer Value, width uint8) (uint64, bool) {
	o, offset, quiet := m.quietly(t, pointer, width)
	if !quiet {
		return 0, false
	}
	if o.Shared {
		t.observations++
	}
	return binary.LittleEndian.Uint64(o.contents.bytes[offset:]) & mask(width), true
}

func (m *Machine) storeQuietly(t *Thread, pointer Value, width uint8, v Value) bool {
	o, offset, quiet := m.quietly(t, pointer, width)
	if !quiet || v.Term != 0 || v.Object != 0 || o.ReadOnly {
		return false
	}
	c, size := o.contents, uint32(width/8)
	old := binary.LittleEndian.Uint64(c.bytes[offset:]) & mask(width)
	if old == v.Bits {
		return true
	}
	m.noteWrite(o, uint32(offset), size, Number(old), v)
	m.write(o, uint32(offset), size, v)
	return true
}
