package analysis

import "time"

// Source is one file of a program. Names that end in .c or .i are compiled and linked; the others
// can be included.
type Source struct {
	Name    string
	Content []byte
}

// Options steer an analysis. The zero value asks for the defaults.
type Options struct {
	Flags   []string `json:"flags,omitempty"`   // compiler flags
	Args    []string `json:"args,omitempty"`    // the program's arguments, after its name
	Engine  string   `json:"engine,omitempty"`  // one of Engines; "auto" if empty
	Checks  []string `json:"checks,omitempty"`  // from Checks; DefaultChecks if empty
	All     bool     `json:"all,omitempty"`     // go on after the first bug
	Without []string `json:"without,omitempty"` // reductions to turn off
	Seed    uint64   `json:"seed,omitempty"`
	Jobs    int      `json:"jobs,omitempty"` // workers; one for each core if 0

	Timeout     time.Duration `json:"timeout_ns,omitempty"`   // DefaultTimeout if 0
	MemoryLimit int64         `json:"memory_limit,omitempty"` // in bytes; DefaultMemoryLimit if 0

	// HostFiles lets the compiler read headers from this machine, relative to the working
	// directory, and take any flag. Without it, as for uploads, the compiler sees only the
	// sources and the system headers.
	HostFiles bool `json:"-"`
	// Clang and Z3 name the programs to run. If empty, they come from $HEDDLE_CLANG and
	// $HEDDLE_Z3, or else from PATH.
	Clang string `json:"-"`
	Z3    string `json:"-"`
	// Progress, if set, is called from one goroutine at a time while the analysis runs.
	Progress func(Progress) `json:"-"`
}

// The default budgets.
const (
	DefaultTimeout     = time.Minute
	DefaultMemoryLimit = 2 << 30
)

// Progress is a running analysis's state so far.
type Progress struct {
	Phase          string    `json:"phase"` // such as "compiling" or "predicting pairs"
	Stats          Stats     `json:"stats"`
	Pairs          int       `json:"pairs"`
	Escorts        int       `json:"escorts"`
	EscortsCovered int       `json:"escorts_covered"`
	NewFindings    []Finding `json:"new_findings,omitempty"` // since the last call
	NewPairs       []Pair    `json:"-"`                      // since the last call
}
