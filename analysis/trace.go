package analysis

import (
	"io"

	"heddle/analysis/internal/trace"
)

// Trace is one execution, statement by statement. It opens without compiling or running anything.
type Trace = trace.Trace

// The parts of a Trace.
type (
	TraceSource  = trace.Source
	TraceSite    = trace.Site
	TraceThread  = trace.Thread
	TraceStep    = trace.Step
	TraceAccess  = trace.Access
	TraceAction  = trace.Action
	TraceInput   = trace.Input
	TraceFailure = trace.Failure
)

// The endings of a Trace.
const (
	TraceFailed   = trace.Failed
	TraceFinished = trace.Finished
	TraceStopped  = trace.Stopped
)

// The reasons for a switch between the steps of two threads.
const (
	SwitchPreempted = trace.Preempted
	SwitchBlocked   = trace.Blocked
	SwitchEnded     = trace.Ended
)

// DecodeTrace reads what Trace.Encode wrote.
func DecodeTrace(r io.Reader) (*Trace, error) { return trace.Decode(r) }
