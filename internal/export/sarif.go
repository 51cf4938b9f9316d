package export

import (
	"encoding/json"
	"io"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"heddle/analysis"
)

// object is a JSON object of SARIF 2.1.0. Its keys are the standard's.
type object = map[string]any

var checkDescriptions = map[string]string{
	"assert":   "An assertion fails, or the program aborts.",
	"race":     "Two threads access the same memory with no order between them, and one writes.",
	"deadlock": "Threads wait forever.",
	"livelock": "Threads spin forever, even under fair scheduling.",
	"memory":   "The program accesses or frees memory that it does not own.",
	"uninit":   "The program depends on a value that was never written.",
	"divide":   "A division has no result.",
	"api":      "The program misuses the thread library or the C library.",
	"overflow": "Signed arithmetic overflows.",
	"leak":     "Heap memory is lost.",
}

// maxFlowSteps is how many of a trace's last visible steps are kept, so that a log stays small enough to upload.
const maxFlowSteps = 1000

// SARIF writes a report as a SARIF 2.1.0 log. traces holds each finding's trace, which becomes a
// code flow with one thread flow for each thread.
func SARIF(w io.Writer, version string, report *analysis.Report, traces []*analysis.Trace) error {
	var kinds []string
	rules, results := []object{}, []object{}
	for i := range report.Findings {
		finding := &report.Findings[i]
		if !slices.Contains(kinds, finding.Kind) {
			kinds = append(kinds, finding.Kind)
			rules = append(rules, object{"id": finding.Kind, "shortDescription": message(checkDescriptions[finding.Kind])})
		}
		results = append(results, result(finding, slices.Index(kinds, finding.Kind), traces[i]))
	}
	notifications := []object{}
	for _, text := range append([]string{report.Reason}, report.Warnings...) {
		if text != "" {
			notifications = append(notifications, object{"level": "warning", "message": message(text)})
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":    object{"driver": object{"name": "Heddle", "version": version, "rules": rules}},
			"results": results,
			"invocations": []object{{
				// A reader must not take the empty results of an unfinished search for a clean bill.
				"executionSuccessful":        report.Verdict != analysis.Unknown,
				"toolExecutionNotifications": notifications,
			}},
			"properties": object{"verdict": report.Verdict, "stopped": report.Stopped, "assumptions": report.Assumptions},
		}},
	})
}

func result(finding *analysis.Finding, rule int, trace *analysis.Trace) object {
	text := finding.Message
	if finding.Explanation != nil {
		text += "\n" + finding.Explanation.Sentence
	}
	related := []object{}
	for i, note := range finding.Notes {
		place := location(note.At.File, note.At.Line, note.Message)
		place["id"] = i
		related = append(related, place)
	}
	found := object{
		"ruleId": finding.Kind, "ruleIndex": rule, "level": "error", "message": message(text),
		"locations":        []object{location(finding.At.File, finding.At.Line, "")},
		"relatedLocations": related,
	}
	if flows := threadFlows(trace); len(flows) > 0 {
		found["codeFlows"] = []object{{"threadFlows": flows}}
	}
	return found
}

// threadFlows gives a flow to each thread that ran or is stuck. A stuck one's ends where it waits.
func threadFlows(trace *analysis.Trace) []object {
	byThread := make([][]object, len(trace.Threads))
	add := func(thread, order, site int, text, importance string) {
		place := location(trace.Sites[site].File, trace.Sites[site].Line, text)
		byThread[thread] = append(byThread[thread], object{"executionOrder": order, "location": place, "importance": importance})
	}
	decisive := map[int]bool{}
	if failure := trace.Failure; failure != nil && len(failure.Waits) == 0 {
		decisive[failure.Step] = true
		for _, access := range failure.Race {
			decisive[access.Step] = true
		}
	}
	for _, i := range flowSteps(trace, decisive) {
		importance := "important"
		if decisive[i] {
			importance = "essential"
		}
		add(trace.Steps[i].Thread, i, trace.Steps[i].Site, strings.Join(Effects(trace.Steps[i:i+1]), ", "), importance)
	}
	if trace.Failure != nil {
		for _, wait := range trace.Failure.Waits {
			add(wait.Thread, len(trace.Steps), wait.Site, wait.Reason, "essential")
		}
	}
	var flows []object
	for thread, locations := range byThread {
		if len(locations) > 0 {
			// The number makes the id unique, as it must be, even if two files each have a static `worker`.
			flows = append(flows, object{"id": strconv.Itoa(thread), "message": message(trace.Threads[thread].Name), "locations": locations})
		}
	}
	return flows
}

// flowSteps returns the decisive steps, each thread's last, and the latest visible ones, in order.
func flowSteps(trace *analysis.Trace, decisive map[int]bool) []int {
	var kept []int
	shown := make([]bool, len(trace.Threads))
	for i := len(trace.Steps) - 1; i >= 0; i-- {
		thread := trace.Steps[i].Thread
		if decisive[i] || !shown[thread] || len(kept) < maxFlowSteps && isVisible(trace, i) {
			kept, shown[thread] = append(kept, i), true
		}
	}
	slices.Reverse(kept)
	return kept
}

// The standard gives braces to placeholders, as in {0}, and "[text](target)" to links. C has both.
var plainText = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")

func message(text string) object { return object{"text": plainText.Replace(text)} }

// location has no column, since Heddle's count bytes and SARIF's count characters.
func location(file string, line int, text string) object {
	place := object{}
	if line > 0 {
		uri := url.URL{Path: path.Clean(file)}
		if path.IsAbs(file) {
			uri.Scheme = "file"
		}
		place["physicalLocation"] = object{"artifactLocation": object{"uri": uri.String()}, "region": object{"startLine": line}}
	}
	if text != "" {
		place["message"] = message(text)
	}
	return place
}
