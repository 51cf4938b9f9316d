package engine

import "context"

// Prover is an exhaustive search from the start of a worker's program. It returns early once the
// worker MustRestart.
type Prover func(*Worker, *Twins) (Outcome, error)

// Prove runs a prover, as often as it takes for its reductions to hold to the end.
func (s *Search) Prove(ctx context.Context, engine string, prover Prover) (Outcome, error) {
	w := s.NewWorker(ctx, engine)
	defer w.Close()
	return w.prove(prover)
}

func (w *Worker) prove(prover Prover) (Outcome, error) {
	for {
		w.Reset()
		twins := w.newTwins()
		outcome, err := prover(w, twins)
		if outcome.Exhaustive {
			twins.settle()
		}
		if err != nil || !twins.broken() {
			return outcome, err
		}
		if w.ctx.Err() != nil || w.sliceFailed {
			return Outcome{Shortfall: outcome.Shortfall}, nil
		}
	}
}

// MustRestart reports that a reduction has turned out not to hold.
func (w *Worker) MustRestart() bool { return w.twins.broken() || w.sliceFailed }
