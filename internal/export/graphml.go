package export

import (
	"crypto/sha256"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"heddle/analysis"
	"heddle/internal/svcomp"
)

// The elements of GraphML.
type (
	graphML struct {
		XMLName xml.Name   `xml:"http://graphml.graphdrawing.org/xmlns graphml"`
		Schema  string     `xml:"xmlns:xsi,attr"`
		Keys    []graphKey `xml:"key"`
		Graph   graph      `xml:"graph"`
	}
	graphKey struct {
		ID      string `xml:"id,attr"`
		For     string `xml:"for,attr"`
		Name    string `xml:"attr.name,attr"`
		Type    string `xml:"attr.type,attr"`
		Default string `xml:"default,omitempty"`
	}
	graph struct {
		EdgeDefault string  `xml:"edgedefault,attr"`
		Data        []datum `xml:"data"`
		Nodes       []node  `xml:"node"`
		Edges       []edge  `xml:"edge"`
	}
	node struct {
		ID   string  `xml:"id,attr"`
		Data []datum `xml:"data"`
	}
	edge struct {
		Source string  `xml:"source,attr"`
		Target string  `xml:"target,attr"`
		Data   []datum `xml:"data"`
	}
	datum struct {
		Key   string `xml:"key,attr"`
		Value string `xml:",chardata"`
	}
)

// GraphML writes a finding's trace as a violation witness, in version 1.0 of SV-COMP's format. That
// format knows one program file, so the steps in headers are left for a validator to find.
func GraphML(w io.Writer, version string, report *analysis.Report, finding *analysis.Finding, trace *analysis.Trace) error {
	if finding.Start != analysis.StartMain {
		return errors.New("a violation witness starts at main, and this bug was reached only from a context")
	}
	program := report.Sources[0]
	architecture := "64bit"
	for _, flag := range slices.Concat(program.Flags, report.Options.Flags) {
		if flag == "-m32" || flag == "-m64" {
			architecture = flag[2:] + "bit"
		}
	}
	automaton := graph{EdgeDefault: "directed", Nodes: []node{{"N0", []datum{{"entry", "true"}}}}, Data: []datum{
		{"witness-type", "violation_witness"},
		{"sourcecodelang", "C"},
		{"producer", "Heddle " + version},
		{"specification", svcomp.Violated(finding)},
		{"programfile", program.Name},
		{"programhash", fmt.Sprintf("%x", sha256.Sum256(program.Content))},
		{"architecture", architecture},
		{"creationtime", time.Now().UTC().Format(time.RFC3339)},
	}}
	for i, guards := range transitions(trace, program.Name) {
		target := "N" + strconv.Itoa(i+1)
		automaton.Edges = append(automaton.Edges, edge{automaton.Nodes[i].ID, target, guards})
		automaton.Nodes = append(automaton.Nodes, node{ID: target})
	}
	last := &automaton.Nodes[len(automaton.Nodes)-1]
	last.Data = append(last.Data, datum{"violation", "true"})

	text, err := xml.MarshalIndent(graphML{Schema: "http://www.w3.org/2001/XMLSchema-instance", Keys: witnessKeys(&automaton), Graph: automaton}, "", " ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func witnessKeys(automaton *graph) []graphKey {
	keys := []graphKey{
		{"entry", "node", "entry", "boolean", "false"},
		{"violation", "node", "violation", "boolean", "false"},
		{"startline", "edge", "startline", "int", ""},
	}
	for _, name := range []string{"threadId", "createThread", "enterFunction", "assumption", "assumption.resultfunction"} {
		keys = append(keys, graphKey{name, "edge", name, "string", ""})
	}
	for _, fact := range automaton.Data {
		keys = append(keys, graphKey{fact.Key, "graph", fact.Key, "string", ""})
	}
	return keys
}

// transitions returns the guards of each edge. A validator runs a whole statement at once and waits
// for each edge in turn, so a thread's steps on one line are one edge, unless each has its own
// input or thread to tell of.
func transitions(trace *analysis.Trace, file string) [][]datum {
	inputs, created := map[int][][]datum{}, map[int][]int{} // by step
	for _, input := range trace.Inputs {
		if guards := assumption(input); guards != nil {
			inputs[input.Step] = append(inputs[input.Step], guards)
		}
	}
	for number, thread := range trace.Threads {
		created[thread.Created] = append(created[thread.Created], number)
	}
	enter := func(thread int) []datum {
		return []datum{{"threadId", strconv.Itoa(thread)}, {"enterFunction", trace.Threads[thread].Routine}}
	}
	edges := [][]datum{append(enter(0), datum{"createThread", "0"})}
	var previous []datum
	for i := range trace.Steps {
		place := []datum{{"threadId", strconv.Itoa(trace.Steps[i].Thread)}}
		if site := trace.Sites[trace.Steps[i].Site]; path.Clean(site.File) == path.Clean(file) {
			place = append(place, datum{"startline", strconv.Itoa(site.Line)})
		}
		if len(inputs[i])+len(created[i]) == 0 {
			if len(place) > 1 && isVisible(trace, i) && !slices.Equal(place, previous) {
				edges, previous = append(edges, place), place
			}
			continue
		}
		if previous = place; slices.Equal(edges[len(edges)-1], place) {
			edges = edges[:len(edges)-1]
		}
		for _, guards := range inputs[i] {
			edges = append(edges, slices.Concat(place, guards))
		}
		for _, thread := range created[i] {
			edges = append(edges, slices.Concat(place, []datum{{"createThread", strconv.Itoa(thread)}}), enter(thread))
		}
	}
	return edges
}

// assumption fixes what a __VERIFIER_nondet_ function returned. It is nil for any other input, and
// for a value that no constant of C equals.
func assumption(input analysis.TraceInput) []datum {
	function := strings.TrimSuffix(input.Name, "()")
	kind, isNondet := strings.CutPrefix(function, "__VERIFIER_nondet_")
	if !isNondet {
		return nil
	}
	value := input.Text
	if number, isFloat := map[string]float64{
		"float": float64(math.Float32frombits(uint32(input.Value))), "double": math.Float64frombits(input.Value),
	}[kind]; isFloat {
		if math.IsNaN(number) || math.IsInf(number, 0) {
			return nil
		}
		value = strconv.FormatFloat(number, 'e', -1, 64)
	} else if !input.Signed && input.Value > math.MaxInt32 {
		value = strconv.FormatUint(input.Value, 10) + "U"
	}
	return []datum{{"assumption", `\result == ` + value}, {"assumption.resultfunction", function}}
}
