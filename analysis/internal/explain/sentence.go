package explain

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"heddle/analysis/internal/ir"
	"heddle/analysis/internal/machine"
	"heddle/analysis/internal/witness"
)

// difference is what happened in the failing execution, and what happens instead in the other.
type difference struct {
	failing string
	passing string // follows on from failing, whose subject it may call "it"
	alone   string // says the same as passing, on its own

	failingEvents, passingEvents []int
}

// wording needs the machine to stand at the failure.
type wording struct {
	*runner
	failure *machine.Failure
	failed  *observation
}

func (r *runner) word(failed *observation, passing *rival, decisive *inputChange) Result {
	w := wording{r, r.failure(), failed}
	var d difference
	var sentence, nearest string
	if passing != nil {
		nearest = "; in the nearest passing run "
		if passing.racy {
			nearest = "; in the nearest run without this bug "
		}
		if !passing.byInput {
			d = w.scheduleDifference(passing.observation)
		}
	}
	condition := ""
	if decisive != nil && decisive.from.Kind == witness.Declared {
		condition = fmt.Sprintf("with `%s` = %s, ", decisive.from.Name, decisive.from)
	}

	switch {
	case w.failure.Check == machine.Race:
		cause, events := w.raceCause()
		sentence, d.failingEvents = condition+cause, events
		if d.alone != "" {
			sentence += nearest + d.alone
		}
	case passing == nil:
		sentence = w.nothingPasses()
	case passing.byInput:
		sentence, d.failingEvents = w.inputDifference(decisive), []int{max(decisive.from.Step, 0)}
	default:
		sentence = condition + d.failing + nearest + d.passing
	}
	if !strings.HasPrefix(sentence, "main") {
		sentence = strings.ToUpper(sentence[:1]) + sentence[1:]
	}
	return Result{Sentence: sentence + ".", FailingEvents: d.failingEvents, PassingEvents: d.passingEvents}
}

// scheduleDifference prefers what lies nearest to the failure's own terms: a free for a use after it,
// the lock that a thread is stuck on for a deadlock, and otherwise a read that got another value.
func (w wording) scheduleDifference(passed *observation) difference {
	if i := slices.IndexFunc(w.failed.reads, func(r read) bool { return r.freed }); i >= 0 {
		return w.earlyFree(&w.failed.reads[i], passed)
	}
	if len(w.failure.Waits) > 0 {
		stuckOn := map[uint32]bool{}
		for _, op := range w.failed.operations {
			stuckOn[op.address] = stuckOn[op.address] || op.pending
		}
		if found := w.failed.reversals(passed, func(address uint32) bool { return stuckOn[address] }); len(found) > 0 {
			return w.reversed(found[len(found)-1])
		}
	}
	if here, there := w.failed.changedRead(passed, true); here != nil {
		return w.otherWrite(here, there)
	}
	if found := w.failed.reversals(passed, func(uint32) bool { return true }); len(found) > 0 {
		return w.reversed(found[0])
	}
	if here, there := w.failed.changedRead(passed, false); here != nil {
		return w.otherWrite(here, there)
	}
	return w.otherSwitch(passed)
}

func (w wording) earlyFree(use *read, passed *observation) difference {
	what := "the block"
	if use.object.Storage != machine.Heap && use.object.Name != "" {
		what = "`" + use.object.Name + "`"
	} else if use.object.Name != "" {
		what = "`*" + use.object.Name + "`"
	}
	if use.source.thread == use.thread {
		return w.otherSwitch(passed)
	}
	d := difference{
		failing: fmt.Sprintf("%s freed %s at %s before %s reached it at %s",
			w.thread(use.source), what, w.line(use.source.site), w.thread(use.act), w.line(use.site)),
		passing:       w.thread(use.act) + " does not use it after that",
		failingEvents: []int{use.source.event, use.event},
	}
	if here, there := w.failed.changedRead(passed, true); here != nil {
		elsewhere := w.otherWrite(here, there)
		d.passing, d.passingEvents = elsewhere.alone, elsewhere.passingEvents
	}
	// A write to freed memory is logged as a read, so look for the event by its site.
	for i, step := range slices.Backward(passed.steps) {
		if step.Thread == use.thread && step.Site == use.site && step.Object == use.object.ID {
			d.passing, d.passingEvents = w.thread(use.act)+" gets there first", []int{i}
			break
		}
	}
	d.alone = d.passing
	return d
}

func (w wording) otherWrite(here, there *read) difference {
	name, typeID := w.m.NameAndType(here.object, here.offset, here.size, here.site)
	got, gets := w.value(here, typeID), w.value(there, typeID)
	d := difference{failingEvents: []int{here.event}, passingEvents: []int{there.event}}
	if here.source.thread != nil {
		d.failingEvents = append(d.failingEvents, here.source.event)
	}
	if there.source.thread != nil {
		d.passingEvents = append(d.passingEvents, there.source.event)
	}

	d.failing = fmt.Sprintf("%s read `%s`", w.thread(here.act), name)
	if got != "" {
		d.failing += " as " + got
	}
	d.failing += " at " + w.line(here.site)
	switch {
	case here.source.thread != nil:
		d.failing += ", from " + w.write(here, there)
	case here.unwritten():
		d.failing += ", before anything had written it"
	default:
		d.failing += ", still the initial value"
	}

	seen := "the initial value"
	switch {
	case there.source.thread != nil && gets != "":
		seen = gets + ", from " + w.write(there, here)
	case there.source.thread != nil:
		seen = w.write(there, here)
	case gets != "":
		seen += ", " + gets
	}
	d.passing = "it sees " + seen
	d.alone = fmt.Sprintf("%s's read of `%s` at %s sees %s", w.thread(here.act), name, w.line(here.site), seen)
	return d
}

// write names what a read saw, and tells it from what its counterpart saw if both are on one line.
func (w wording) write(r, counterpart *read) string {
	whose := w.thread(r.source) + "'s"
	if r.source.thread == r.thread {
		whose = "its own"
	}
	if other := counterpart.source; other.thread == r.source.thread && other.site == r.source.site {
		whose += " " + humanize.Ordinal(r.source.nth)
	}
	return whose + " write at " + w.line(r.source.site)
}

// value spells what a read got, or is empty if that would tell a reader nothing, as an address would.
func (w wording) value(r *read, id ir.TypeID) string {
	t := &w.m.Program.Types[id]
	if !r.valued || r.unwritten() || t.Size != int64(r.size) {
		return ""
	}
	unused := 64 - 8*r.size
	signed := int64(r.value<<unused) >> unused
	switch t.Kind {
	case ir.EnumType:
		if i := slices.IndexFunc(t.Members, func(e ir.Enumerator) bool { return e.Value == signed }); i >= 0 {
			return t.Members[i].Name
		}
		return strconv.FormatInt(signed, 10)
	case ir.SignedType, ir.CharType:
		return strconv.FormatInt(signed, 10)
	case ir.UnsignedType:
		return strconv.FormatUint(r.value, 10)
	case ir.BoolType:
		return strconv.FormatBool(r.value != 0)
	case ir.PointerType:
		if r.value == 0 {
			return "NULL"
		}
	}
	return ""
}

// verbs returns the past and the present of an operation.
func verbs(kind machine.EventKind) (past, present string) {
	switch kind {
	case machine.Lock:
		return "took", "takes"
	case machine.TryLock:
		return "tried", "tries"
	case machine.Sleep:
		return "began to wait on", "waits on"
	case machine.Signal, machine.Broadcast:
		return "signaled", "signals"
	default:
		return "used", "uses"
	}
}

func (w wording) reversed(r reversal) difference {
	name := "`" + w.m.SyncName(uint64(r.late.address)) + "`"
	early, _ := verbs(r.early.kind)
	late, instead := verbs(r.late.kind)
	late += " it"
	d := difference{failingEvents: []int{r.early.event}, passingEvents: []int{r.lateThere.event}}
	if r.late.pending {
		late = "could get to it"
	} else {
		d.failingEvents = append(d.failingEvents, r.late.event)
	}
	if !r.earlyThere.pending {
		d.passingEvents = append(d.passingEvents, r.earlyThere.event)
	}
	d.failing = fmt.Sprintf("%s %s %s at %s before %s %s at %s",
		w.thread(r.early.act), early, name, w.line(r.early.site), w.thread(r.late.act), late, w.line(r.late.site))
	d.passing = fmt.Sprintf("%s %s it first", w.thread(r.late.act), instead)
	d.alone = fmt.Sprintf("%s %s %s before %s", w.thread(r.late.act), instead, name, w.thread(r.early.act))
	return d
}

func (w wording) otherSwitch(passed *observation) difference {
	at := w.failed.fork(passed)
	if at < 0 {
		return difference{failing: "the threads ran in this order", passing: "they run in another", alone: "the threads run in another order"}
	}
	ran, instead := w.failed.steps[at], passed.steps[at]
	who, other := machine.ThreadName(ran.Thread.Number), machine.ThreadName(instead.Thread.Number)
	d := difference{failingEvents: []int{at}, passingEvents: []int{at}}
	d.failing = fmt.Sprintf("%s ran from %s before %s ran from %s", who, w.line(ran.Site), other, w.line(instead.Site))
	d.passing, d.alone = other+" goes first", other+" goes before "+who
	if w.failed.steps[at-1].Thread == instead.Thread {
		d.failing = fmt.Sprintf("%s ran while %s was preempted at %s", who, other, w.line(instead.Site))
		d.passing, d.alone = other+" goes on", other+" is not preempted at "+w.line(instead.Site)
	}
	return d
}

func (w wording) inputDifference(change *inputChange) string {
	in, where := change.from, w.line(change.from.Site)
	switch in.Kind {
	case witness.Choice:
		return fmt.Sprintf("the library's choice at %s (%s) decides: the same run passes when that goes another way", where, in.Name)
	case witness.Uninitialized:
		return fmt.Sprintf("a value that was never written decides, from %s: the same run passes when it holds something else", where)
	}
	return fmt.Sprintf("the input decides: the run fails with `%s` = %s at %s, and passes with %s", in.Name, in, where, change.to)
}

func (w wording) nothingPasses() string {
	declared := slices.ContainsFunc(w.m.Inputs, func(in machine.Input) bool { return in.Kind == witness.Declared })
	switch {
	case len(w.m.Threads) == 1 && len(w.m.Inputs) == 0:
		return "no input or other thread has a part in it: it fails this way every time"
	case w.undecidedRuns > 0 || w.failedRuns < 2:
		return "no passing run was found to compare it with"
	case len(w.m.Threads) == 1:
		return "it needs no other thread, and every nearby input that was tried fails too"
	case declared:
		return "every other schedule and nearby input that was tried fails too"
	}
	return "every other schedule that was tried fails too, so the order of the threads is probably not the cause"
}

// thread gives a thread the number that it has in the failing execution, if it exists there.
func (w wording) thread(a act) string {
	if w.exists(a.thread) {
		return machine.ThreadName(a.thread.Number)
	}
	return "a later thread"
}

func (w wording) line(site ir.SiteID) string {
	sites := w.m.Program.Sites
	if at := &sites[site]; at.File != sites[w.failure.Site].File {
		return fmt.Sprintf("%s:%d", path.Base(at.File), at.Line)
	}
	return fmt.Sprintf("line %d", sites[site].Line)
}
