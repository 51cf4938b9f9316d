package engine

import "heddle/analysis/internal/ir"

// Selective tunes the selective engine. A zero field asks for its default.
type Selective struct {
	Partition string   `json:"partition,omitempty"` // Singletons, Common or One
	Order     string   `json:"order,omitempty"`     // of paths: DepthFirst or Coverage
	Steps     int      `json:"steps,omitempty"`     // rounds of exploring and inferring
	Switches  int      `json:"switches,omitempty"`  // at most, at points, in one execution
	Paths     int      `json:"paths,omitempty"`     // analysed in each exploration, at most
	Targets   []string `json:"targets,omitempty"`   // functions whose arguments matter, as assert's do
}

// The ways to split interleaving points into partitions.
const (
	Singletons = "singletons"
	Common     = "common"
	One        = "one"
)

// The orders in which to take paths.
const (
	DepthFirst = "depth"
	Coverage   = "coverage"
)

// Point is a place at which the selective engine tries other threads.
type Point struct {
	Site      ir.SiteID
	Variable  string
	Relevance string
	InSync    bool
	Partition int
}

// SetPoints replaces the interleaving points that have been inferred.
func (s *Search) SetPoints(points []Point) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.points = points
}

// Points returns what SetPoints was last given.
func (s *Search) Points() []Point {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.points
}
