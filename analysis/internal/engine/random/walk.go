package random

import "heddle/analysis/internal/machine"

// walk switches to a random thread, once in about so many steps. Threads that wait for the same
// thing stand in one queue, so a choice stays cheap when thousands of them wait for one lock.
type walk struct {
	*hunter
	stickiness int
	current    *machine.Thread
	known      int // threads that have been placed
	queues     []*queue
	guarded    map[awaited]*queue
}

type queue struct {
	awaited
	threads []*machine.Thread
}

type awaited struct {
	object machine.ObjectID
	offset uint32
	guard  machine.Guard
}

func (h *hunter) newWalk(stickiness int) *walk {
	return &walk{hunter: h, stickiness: stickiness, guarded: map[awaited]*queue{}}
}

func (w *walk) next() *machine.Thread {
	for ; w.known < len(w.Threads); w.known++ {
		w.place(w.Threads[w.known])
	}
	if w.current != nil {
		if w.random.IntN(w.stickiness) != 0 && w.mayRun(w.current) {
			return w.current
		}
		w.place(w.current)
	}
	// Shuffling as it goes, the loop looks at each queue at most once.
	for left := len(w.queues); left > 0; left-- {
		at := w.random.IntN(left)
		q := w.queues[at]
		w.queues[at], w.queues[left-1] = w.queues[left-1], q
		member := w.random.IntN(len(q.threads))
		if w.current = q.threads[member]; !w.mayRun(w.current) {
			continue
		}
		q.threads[member] = q.threads[len(q.threads)-1]
		if q.threads = q.threads[:len(q.threads)-1]; len(q.threads) == 0 {
			delete(w.guarded, q.awaited)
			w.queues[left-1] = w.queues[len(w.queues)-1]
			w.queues = w.queues[:len(w.queues)-1]
		}
		return w.current
	}
	w.current = nil
	return nil
}

func (w *walk) place(t *machine.Thread) {
	if t.Status != machine.Running {
		return
	}
	q := &queue{}
	if t.Next.Guard.Mask != 0 && t.Waiting == machine.NotWaiting && len(w.Threads) > fewThreads && !w.isPostponed(t) {
		q.awaited = awaited{t.Next.Object, t.Next.Offset, t.Next.Guard}
		if existing := w.guarded[q.awaited]; existing != nil {
			existing.threads = append(existing.threads, t)
			return
		}
		w.guarded[q.awaited] = q
	}
	q.threads, w.queues = append(q.threads, t), append(w.queues, q)
}
