package views

// ExplorerPage is what a page tells the explorer's script. Apart from the title its strings are
// URLs, and an empty one leaves its feature out.
type ExplorerPage struct {
	Title  string       `json:"title"`
	Trace  string       `json:"trace"`
	Why    *ExplorerWhy `json:"why,omitempty"`
	Run    string       `json:"run,omitempty"`
	Export string       `json:"export,omitempty"`
	Wheel  string       `json:"wheel,omitempty"`
}

// ExplorerWhy is why a trace failed, and the nearest one that passes.
type ExplorerWhy struct {
	Sentence     string         `json:"sentence"`
	Passing      string         `json:"passing,omitempty"`
	PassingWheel string         `json:"passingWheel,omitempty"`
	FailingMarks []ExplorerMark `json:"failingMarks,omitempty"`
	PassingMarks []ExplorerMark `json:"passingMarks,omitempty"`
}

// ExplorerMark labels the step after which so many of the witness's events have run.
type ExplorerMark struct {
	Event int    `json:"event"`
	Text  string `json:"text"`
}
