// Package clock provides immutable vector clocks that share their structure.
//
// A clock is an eight-way trie, so a change costs the logarithm of the number of threads, and ten
// thousand threads do not need ten thousand entries each. All nodes live in one Store, which
// backtracking shortens; the garbage collector never sees them.
package clock

import "iter"

// Clock is a handle into a Store. The zero Clock is zero for every thread.
type Clock uint32

const (
	fanBits = 3
	fan     = 1 << fanBits
)

// node holds times at height 0, and Clocks of any lesser height above that.
type node [fan]uint32

// Store holds clocks. The zero Store is ready to use.
type Store struct{ nodes []node }

func (c Clock) height() int { return int(c & (fan - 1)) }

func (s *Store) node(c Clock) *node { return &s.nodes[c>>fanBits-1] }

func (s *Store) add(n node, height int) Clock {
	s.nodes = append(s.nodes, n)
	return Clock(len(s.nodes)<<fanBits | height)
}

// Len measures the store, for Truncate.
func (s *Store) Len() int { return len(s.nodes) }

// Truncate forgets the clocks that were made since Len returned n.
func (s *Store) Truncate(n int) { s.nodes = s.nodes[:n] }

// Bytes is the memory in use.
func (s *Store) Bytes() int64 { return int64(len(s.nodes)) * fan * 4 }

// Get returns a thread's time.
func (s *Store) Get(c Clock, thread int) uint32 {
	for c != 0 {
		shift := c.height() * fanBits
		slot := thread >> shift
		if slot >= fan {
			break
		}
		entry := s.node(c)[slot]
		if shift == 0 {
			return entry
		}
		c, thread = Clock(entry), thread&(1<<shift-1)
	}
	return 0
}

// Times yields the times that are not zero.
func (s *Store) Times(c Clock) iter.Seq[uint32] {
	return func(yield func(uint32) bool) { s.visit(c, yield) }
}

func (s *Store) visit(c Clock, yield func(uint32) bool) bool {
	if c == 0 {
		return true
	}
	for _, entry := range s.node(c) {
		if entry != 0 && ((c.height() == 0 && !yield(entry)) || (c.height() > 0 && !s.visit(Clock(entry), yield))) {
			return false
		}
	}
	return true
}

// Set returns c with another time for one thread.
func (s *Store) Set(c Clock, thread int, time uint32) Clock {
	height := c.height()
	for thread>>(height*fanBits) >= fan {
		height++
	}
	var n node
	if c != 0 && height == c.height() {
		n = *s.node(c)
	} else {
		n[0] = uint32(c)
	}
	if shift := height * fanBits; shift == 0 {
		n[thread] = time
	} else {
		n[thread>>shift] = uint32(s.Set(Clock(n[thread>>shift]), thread&(1<<shift-1), time))
	}
	return s.add(n, height)
}

// Join returns each thread's later time.
func (s *Store) Join(a, b Clock) Clock {
	if a == b || b == 0 {
		return a
	}
	if a == 0 {
		return b
	}
	if a.height() < b.height() {
		a, b = b, a
	}
	joined, other := *s.node(a), *s.node(b)
	switch {
	case a.height() > b.height():
		joined[0] = uint32(s.Join(Clock(joined[0]), b))
	case a.height() == 0:
		for i := range joined {
			joined[i] = max(joined[i], other[i])
		}
	default:
		for i := range joined {
			joined[i] = uint32(s.Join(Clock(joined[i]), Clock(other[i])))
		}
	}
	if joined == *s.node(a) {
		return a
	}
	if a.height() == b.height() && joined == other {
		return b
	}
	return s.add(joined, a.height())
}
