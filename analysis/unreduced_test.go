package analysis

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"heddle/analysis/internal/engine"
	"heddle/analysis/internal/engine/prune"
	"heddle/analysis/internal/machine"
)

// unreduced runs every schedule and every variant of every step. It only takes a thread's start, which
// touches nothing, as soon as it can.
func unreduced(ctx context.Context, search *engine.Search) (engine.Outcome, error) {
	w := search.NewWorker(ctx, "unreduced")
	defer w.Close()
	var explore func() error
	explore = func() (err error) {
		enabled := w.AppendEnabled(nil)
		if len(enabled) == 0 {
			w.Conclude()
			w.Harvest(true)
		}
		if i := slices.IndexFunc(enabled, func(t *machine.Thread) bool { return t.Next.Kind == machine.Start }); i >= 0 {
			enabled = enabled[i : i+1]
		}
		if w.Executions() > mostUnreduced || len(w.Steps) > mostUnreduced {
			return errTooLarge
		}
		mark := w.Mark()
		for _, t := range enabled {
			var variants engine.Variants
			for more := true; more && err == nil; {
				w.Step(t)
				variants.Observe(w)
				if err = explore(); err == nil {
					w.Restore(mark)
					more, err = variants.Next(w)
				}
			}
		}
		return err
	}
	return engine.Outcome{Exhaustive: true}, explore()
}

const mostUnreduced = 40_000

// sharedOut stands for prune on several cores.
const sharedOut = "prune, shared out"

var errTooLarge = &InputError{"too large to search without reductions"}

// answers lists a report's bugs and pairs. A race, a deadlock or a livelock can be blamed on
// several lines, so only its kind counts.
func answers(report *Report) map[string]bool {
	found := map[string]bool{}
	for _, f := range report.Findings {
		if f.Kind == "race" || f.Kind == "deadlock" || f.Kind == "livelock" {
			f.At.Line = 0
		}
		found[fmt.Sprintf("%s at %d", f.Kind, f.At.Line)] = true
	}
	for _, p := range report.Pairs {
		if p.Witness != nil {
			found[fmt.Sprintf("pair %s %d>%d", p.Variable, p.Write.Line, p.Read.Line)] = true
		}
	}
	return found
}

func TestEnginesAgreeWithAnUnreducedSearch(t *testing.T) {
	compareEngines(t, 40, generateSmall, append([]string{sharedOut}, Engines...), []string{"auto", "prune", "unfold", sharedOut}, func(p *Program, options Options, pairs bool) (*Report, error) {
		return p.searchWith(t.Context(), unreduced, options, pairs, time.Now())
	})
}

// Summaries, cutoffs and symmetry seldom apply to a program that is small enough for an unreduced search.
func TestReductionsAgreeWithPlainDPOR(t *testing.T) {
	compareEngines(t, 40, generateRepetitive, []string{"unfold", "prune", sharedOut, "states"}, []string{"unfold", "prune", sharedOut}, plainDPOR(t))
}

// Most other seeded programs share something without a lock, and the states engine gives up on those.
func TestStatesAgreeWithPlainDPOR(t *testing.T) {
	compareEngines(t, 24, generateLocked, []string{"states"}, []string{"states"}, plainDPOR(t))
}

type judge func(p *Program, options Options, pairs bool) (*Report, error)

func plainDPOR(t *testing.T) judge {
	return func(p *Program, options Options, pairs bool) (*Report, error) {
		options.Engine, options.Without, options.Timeout = "prune", Reductions, 500*time.Millisecond
		return p.search(t.Context(), options, pairs, time.Now())
	}
}

// compareEngines requires every answer of the provers, and of any engine that claims to be done. It takes
// more seeds from $HEDDLE_SEEDS, as FROM:TO.
func compareEngines(t *testing.T, seeds uint64, generate func(uint64) string, names, provers []string, judge judge) {
	t.Parallel()
	from, to := uint64(0), seeds
	if seeds := os.Getenv("HEDDLE_SEEDS"); seeds != "" {
		if _, err := fmt.Sscanf(seeds, "%d:%d", &from, &to); err != nil {
			t.Fatal(err)
		}
	}
	compared := 0
	for seed := from; seed < to; seed++ {
		text := generate(seed)
		program, err := Compile(t.Context(), []Source{{Name: "seed.c", Content: []byte(text)}}, Options{})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		// Reductions differ with the question, so each seed asks another.
		checks := [][]string{nil, nil, {"assert"}, {"race"}, {"deadlock"}, {"memory"}, {"assert", "livelock"}, {"assert"}}[seed%8]
		options, pairs := Options{All: true, Jobs: 1, Checks: checks, Timeout: time.Minute}, seed%3 == 0
		truth, err := judge(program, options, pairs)
		if err != nil || truth.Stopped != StoppedFinished {
			continue
		}
		compared++
		want := answers(truth)
		for _, name := range names {
			run, options := engines[name], options
			if options.Engine = name; name == sharedOut {
				run, options.Engine, options.Jobs, options.Seed = prune.RunEagerly, "prune", 3, seed/8
			}
			report, err := program.searchWith(t.Context(), run, options, pairs, time.Now())
			if err != nil {
				t.Fatalf("seed %d, %s: %v", seed, name, err)
			}
			// A variable counts as shared for the states engine even if its two threads touch it in different executions.
			report.Pairs = slices.DeleteFunc(report.Pairs, func(p Pair) bool {
				return slices.Contains([]string{"auto", "states"}, options.Engine) &&
					!slices.ContainsFunc(truth.Pairs, func(other Pair) bool { return other.Variable == p.Variable && other.Witness != nil })
			})
			got, wrong := answers(report), false
			for answer := range got {
				wrong = wrong || !want[answer]
			}
			for answer := range want {
				wrong = wrong || (report.PairsComplete && strings.HasPrefix(answer, "pair") && !got[answer])
			}
			if report.Exhaustive || slices.Contains(provers, name) {
				wrong = wrong || len(got) != len(want) || report.Verdict != truth.Verdict || report.PairsComplete != pairs
			}
			if wrong {
				t.Errorf("seed %d, %s on %v: %s (%s)\n got %q\nwant %q\n%s", seed, name, checks, report.Verdict, report.Reason,
					slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)), text)
			}
		}
	}
	if compared < int(to-from)/4 {
		t.Errorf("only %d programs were small enough to compare", compared)
	}
}
