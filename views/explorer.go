package views

import "heddle/analysis"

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
	Sentence     string `json:"sentence"`
	Passing      string `json:"passing,omitempty"`
	PassingWheel string `json:"passingWheel,omitempty"`
}

// NewExplorerWhy returns a finding's explanation, without URLs, or nil if there is none.
func NewExplorerWhy(finding *analysis.Finding) *ExplorerWhy {
	if finding == nil || finding.Explanation == nil {
		return nil
	}
	return &ExplorerWhy{Sentence: finding.Explanation.Sentence}
}
