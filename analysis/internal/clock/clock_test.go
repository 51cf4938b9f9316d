package clock

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestClocksAgreeWithMaps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	threads := []int{0, 1, 7, 8, 9, 63, 64, 511, 512, 9999}
	var store Store
	clocks, truths := []Clock{0}, []map[int]uint32{{}}
	for range 2000 {
		from := random.IntN(len(clocks))
		made, truth := clocks[from], maps.Clone(truths[from])
		if other := random.IntN(len(clocks)); random.IntN(2) == 0 {
			made = store.Join(made, clocks[other])
			for thread, time := range truths[other] {
				truth[thread] = max(truth[thread], time)
			}
		} else {
			thread, time := threads[random.IntN(len(threads))], random.Uint32N(100)
			made, truth[thread] = store.Set(made, thread, time), time
		}
		clocks, truths = append(clocks, made), append(truths, truth)
	}
	for i, c := range clocks {
		for _, thread := range threads {
			if got := store.Get(c, thread); got != truths[i][thread] {
				t.Fatalf("clock %d has %d for thread %d, want %d", i, got, thread, truths[i][thread])
			}
		}
	}
}
