package engine

import (
	"maps"
	"slices"
	"sync"

	"heddle/analysis/internal/flow"
	"heddle/analysis/internal/ir"
	"heddle/analysis/internal/machine"
	"heddle/analysis/internal/schedule"
	"heddle/analysis/internal/witness"
)

// PairKey identifies a def-use pair.
type PairKey struct {
	Variable    string
	Write, Read machine.Line
}

// Pair is a def-use pair that an execution has met.
type Pair struct {
	Variable    string
	Write, Read End
	Implicit    bool
	Initial     bool // the write is a global's first value
	Seen        Seen
	Witness     int
	Event       int // how many of the witness's events have run when the read is done
}

// End is the write or the read of a pair, in its witness.
type End struct {
	Site    ir.SiteID
	Thread  int
	Routine ir.FuncID
}

// Seen is the set of circumstances in which a pair has been met.
type Seen uint8

// The members of a Seen.
const (
	SeenLocal Seen = 1 << iota
	SeenRemote
	SeenFailing
	SeenPassing
	SeenIntervening // another thread's write, between two reads by one thread
)

// Flow is a pair of instructions with a def-use pair between them.
type Flow struct{ Write, Read flow.Point }

type pairTable struct {
	listed    []*Pair
	unlisted  map[string][]*Pair // on variables that one thread alone has touched
	byKey     map[PairKey]*Pair
	contended map[string]bool // the variables that two threads have touched
	stretches map[stretchKey]*stretch
	witnesses []witness.Witness
	flows     map[Flow]int // to a witness

	findPossible sync.Once
	possible     *possiblePairs
}

func newPairTable() pairTable {
	return pairTable{
		unlisted: map[string][]*Pair{}, byKey: map[PairKey]*Pair{}, contended: map[string]bool{},
		stretches: map[stretchKey]*stretch{}, flows: map[Flow]int{},
	}
}

// stretch is 64 bytes of an object. Contention goes by bytes, since they can have several names: a
// struct's and a field's, or those of two pointers.
type stretch struct {
	contended uint64 // a bit for each byte
	reads     []stretchRead
}

// stretchKey is the same for all workers.
type stretchKey struct {
	index uint32
	made  ir.SiteID
}

// stretchRead is a variable with pairs on bytes that are not contended yet.
type stretchRead struct {
	bytes    uint64
	variable string
}

func (t *pairTable) eachStretch(a *machine.Access, o *machine.Object, visit func(s *stretch, bytes uint64)) {
	for at, end := o.Base+a.Offset, o.Base+a.Offset+a.Size; at < end; at += 64 - at%64 {
		key := stretchKey{at / 64, o.Site}
		if t.stretches[key] == nil {
			t.stretches[key] = new(stretch)
		}
		visit(t.stretches[key], (1<<min(end-at, 64)-1)<<(at%64))
	}
}

// list has a variable's pairs listed, now and from now on.
func (t *pairTable) list(variable string) {
	t.contended[variable] = true
	t.listed = append(t.listed, t.unlisted[variable]...)
	delete(t.unlisted, variable)
}

// listOnceContended lists a variable when two threads have touched any of a read's bytes.
func (t *pairTable) listOnceContended(variable string, read *machine.Access, o *machine.Object) {
	t.eachStretch(read, o, func(s *stretch, bytes uint64) {
		if waiting := (stretchRead{bytes, variable}); s.contended&bytes != 0 {
			t.list(variable)
		} else if !slices.Contains(s.reads, waiting) {
			s.reads = append(s.reads, waiting)
		}
	})
}

// accessKey holds all that decides an access's pair, so that meeting it again needs no name and no lock.
type accessKey struct {
	object       machine.ObjectID
	made         ir.SiteID
	offset, size uint32
	flow         Flow
	site         ir.SiteID
}

type cachedAccess struct {
	variable  string
	pair      *Pair
	seen      Seen
	contended bool
}

// FoundPairs returns the pairs on variables that two threads touch, after the first few. Their order never changes.
func (s *Search) FoundPairs(after int) []Pair {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var pairs []Pair
	for _, pair := range s.table.listed[after:] {
		pairs = append(pairs, *pair)
	}
	return pairs
}

// Witnesses returns the witnesses that pairs index.
func (s *Search) Witnesses() []witness.Witness {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.table.witnesses)
}

// Covered returns the escort pairs that def-use pairs cover, each with the index of a witness.
func (s *Search) Covered() map[[2]flow.Branch]int {
	facts := s.Facts()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	covered := map[[2]flow.Branch]int{}
	for met, index := range s.table.flows {
		for _, write := range facts.Guards(met.Write) {
			for _, read := range facts.Guards(met.Read) {
				if earlier, found := covered[[2]flow.Branch{write, read}]; !found || index < earlier {
					covered[[2]flow.Branch{write, read}] = index
				}
			}
		}
	}
	return covered
}

// UnlistedPairs returns the pairs on a variable that only one thread has touched.
func (s *Search) UnlistedPairs(variable string) []Pair {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var pairs []Pair
	for _, pair := range s.table.unlisted[variable] {
		pairs = append(pairs, *pair)
	}
	return pairs
}

// MetPairs returns the keys of all the pairs that have been met, even on variables of one thread.
func (s *Search) MetPairs() []PairKey {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Collect(maps.Keys(s.table.byKey))
}

// HasPair reports whether a pair has been met.
func (s *Search) HasPair(key PairKey) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.table.byKey[key] != nil
}

// Key returns the key of a pair between two sites.
func (s *Search) Key(variable string, write, read ir.SiteID) PairKey {
	sites := s.Machine.Program.Sites
	return PairKey{
		variable,
		machine.Line{File: sites[write].File, Line: sites[write].Line},
		machine.Line{File: sites[read].File, Line: sites[read].Line},
	}
}

// HasPairs reports whether an access is to the program's own data.
func HasPairs(a *machine.Access, o *machine.Object) bool {
	return a.Role == machine.Data && !o.Internal
}

// HasFirstValue reports whether an object's declaration counts as a write.
func HasFirstValue(o *machine.Object) bool {
	return o.Storage == machine.Static || o.Storage == machine.PerThread
}

// HarvestSince is Harvest for a partial execution whose first accesses have been harvested.
func (w *Worker) HarvestSince(access int) {
	w.Search.Stats.Partial.Add(1)
	if w.count(); w.LogAlone {
		w.harvestPairsSince(max(access, 1), false)
	}
}

func (w *Worker) harvestPairs(complete bool) (added int) { return w.harvestPairsSince(1, complete) }

func (w *Worker) harvestPairsSince(first int, complete bool) (added int) {
	var outcome Seen
	if len(w.Failures) > 0 {
		outcome = SeenFailing
	} else if complete {
		outcome = SeenPassing
	}
	shared := -1 // the index of this execution's witness, once it needs one
	for i := first; i < len(w.Accesses); i++ {
		whole := w.Accesses[i]
		a, o := &whole, w.Object(whole.Object)
		if !HasPairs(a, o) {
			continue
		}
		// How other reads have cut up the bytes is no part of a pair.
		w.contendIfRivalled(a, o)
		for ; i+1 < len(w.Accesses) && w.Accesses[i+1].Continues && w.start(w.Accesses[i+1].Source) == w.start(a.Source); i++ {
			a.Size += w.Accesses[i+1].Size
			w.contendIfRivalled(&w.Accesses[i+1], o)
		}
		source := &w.Accesses[a.Source]
		paired := a.Kind&machine.Reads != 0 && source.Role == machine.Data && (a.Source != 0 || HasFirstValue(o))
		if !paired {
			continue
		}
		cached, seen := w.cached(a, o), outcome|w.circumstances(a)
		if cached.pair != nil && seen&^cached.seen == 0 {
			continue
		}
		cached.seen |= seen
		added += w.addPair(cached, a, o, &shared)
	}
	w.Search.stopIfSettled()
	return added
}

// start returns the first of an instruction's accesses.
func (w *Worker) start(access int32) int32 {
	for w.Accesses[access].Continues {
		access--
	}
	return access
}

// contendIfRivalled asks whether another thread made the previous access to the same data.
func (w *Worker) contendIfRivalled(a *machine.Access, o *machine.Object) {
	previous := a.Previous
	for w.Accesses[previous].Role == machine.Futile {
		previous = w.Accesses[previous].Previous
	}
	if before := &w.Accesses[previous]; previous != 0 && before.Thread != a.Thread && before.Role == machine.Data {
		w.markContended(a, o)
	}
}

func (w *Worker) flowOf(a *machine.Access) Flow {
	met := Flow{Write: flow.Point{Function: -1}, Read: flow.Point{Function: a.Function, PC: a.PC}}
	if source := &w.Accesses[a.Source]; a.Source != 0 && a.Kind&machine.Reads != 0 {
		met.Write = flow.Point{Function: source.Function, PC: source.PC}
	}
	return met
}

func (w *Worker) cached(a *machine.Access, o *machine.Object) *cachedAccess {
	key := accessKey{o.ID, o.Site, a.Offset, a.Size, w.flowOf(a), a.Site}
	cached := w.pairCache[key]
	if cached == nil {
		cached = &cachedAccess{variable: w.Name(o, a.Offset, a.Size, a.Site)}
		w.pairCache[key] = cached
	}
	return cached
}

// Contend notes that another thread is known to touch the bytes of an access later.
func (w *Worker) Contend(a *machine.Access) {
	if o := w.Object(a.Object); w.LogAlone && HasPairs(a, o) {
		w.markContended(a, o)
	}
}

func (w *Worker) markContended(a *machine.Access, o *machine.Object) {
	cached, table := w.cached(a, o), &w.Search.table
	if cached.contended {
		return
	}
	cached.contended = true
	w.Search.mutex.Lock()
	defer w.Search.mutex.Unlock()
	table.eachStretch(a, o, func(s *stretch, bytes uint64) {
		s.contended |= bytes
		s.reads = slices.DeleteFunc(s.reads, func(read stretchRead) bool {
			if read.bytes&bytes != 0 {
				table.list(read.variable)
			}
			return table.contended[read.variable]
		})
	})
}

func (w *Worker) circumstances(read *machine.Access) Seen {
	switch {
	case read.Source == 0:
		return 0
	case w.Accesses[read.Source].Thread == read.Thread:
		return SeenLocal
	}
	const mostLookedBack = 64
	earlier := read.Previous
	for range mostLookedBack {
		a := &w.Accesses[earlier]
		if earlier == 0 {
			break
		}
		if a.Thread == read.Thread {
			if a.Kind == machine.Reads && earlier < read.Source {
				return SeenRemote | SeenIntervening
			}
			break
		}
		earlier = a.Previous
	}
	return SeenRemote
}

// addPair enters a read's pair in the table, and returns 1 if it is new.
func (w *Worker) addPair(cached *cachedAccess, read *machine.Access, o *machine.Object, shared *int) (added int) {
	table := &w.Search.table
	w.Search.mutex.Lock()
	defer w.Search.mutex.Unlock()
	witnessed := func() int {
		if *shared < 0 {
			*shared = len(table.witnesses)
			table.witnesses = append(table.witnesses, schedule.Capture(w.Machine, len(w.Steps)))
		}
		return *shared
	}
	end := func(a *machine.Access) End { return End{a.Site, int(a.Thread), w.Threads[a.Thread].Routine} }
	write := End{Site: o.Site, Routine: w.Threads[0].Routine}
	if read.Source != 0 {
		write = end(&w.Accesses[read.Source])
		if _, met := table.flows[w.flowOf(read)]; !met {
			table.flows[w.flowOf(read)] = witnessed()
		}
	}
	if !table.contended[cached.variable] {
		table.listOnceContended(cached.variable, read, o)
	}
	key := w.Search.Key(cached.variable, write.Site, read.Site)
	if cached.pair = table.byKey[key]; cached.pair == nil {
		cached.pair = &Pair{
			Variable: cached.variable, Write: write, Read: end(read), Implicit: w.Predicted, Initial: read.Source == 0,
			Witness: witnessed(), Event: int(read.Step) + 1,
		}
		table.byKey[key], added = cached.pair, 1
		if table.contended[key.Variable] {
			table.listed = append(table.listed, cached.pair)
		} else {
			table.unlisted[key.Variable] = append(table.unlisted[key.Variable], cached.pair)
		}
	}
	cached.pair.Seen |= cached.seen
	return added
}
