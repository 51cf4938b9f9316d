// Package analysis finds bugs and def-use pairs in multithreaded C.
//
// Check and Pairs compile a program and search its inputs and schedules; Replay runs a finding
// again from its report alone. To search one program several times, or to store it, use Compile.
package analysis
