package solver

import (
	"context"
	"encoding/binary"
	"slices"
)

const recentModels = 6

// cache remembers the answer for each set of conditions, and tries recent solutions on new sets.
type cache struct {
	Solver
	*checker
	answers    map[string]Answer
	remembered int
	recent     []Answer // oldest first
}

func (c *cache) Solve(ctx context.Context, q Query) (Answer, error) {
	conditions := q.conditions()
	slices.Sort(conditions)
	var key []byte
	for _, condition := range slices.Compact(conditions) {
		key = binary.LittleEndian.AppendUint32(key, uint32(condition))
	}
	if answer, ok := c.answers[string(key)]; ok {
		return answer, nil
	}
	answer, err := c.reuseOrSolve(ctx, q)
	if err != nil || answer.Status == Unknown {
		return answer, err
	}
	c.remembered += 8 + len(conditions)/4 + len(answer.Values) + len(answer.Order)
	if c.answers == nil || c.remembered > maxRemembered {
		c.answers, c.remembered = map[string]Answer{}, 0
	}
	c.answers[string(key)] = answer
	return answer, nil
}

func (c *cache) reuseOrSolve(ctx context.Context, q Query) (Answer, error) {
	p := c.survey(&q)
	for _, solution := range slices.Backward(c.recent) {
		if c.load(p, q.Hint, solution); c.satisfies(p) {
			return c.answer(), nil
		}
	}
	answer, err := c.Solver.Solve(ctx, q)
	if answer.Status == Sat {
		c.recent = append(c.recent[max(0, len(c.recent)+1-recentModels):], answer)
	}
	return answer, err
}
