package views

import (
	"fmt"
	"maps"
	"net/url"
	"strconv"

	"heddle/analysis"
	"heddle/internal/store"
)

// RunPath is the page of a run.
func RunPath(id string) string { return "/r/" + id }

// FindingPath is a finding in the explorer.
func FindingPath(id string, index int) string {
	return RunPath(id) + "/trace/" + store.FindingTrace(index)
}

func apiPath(id string) string { return "/api/v1/runs/" + id }

// place is what a run's page shows. All of it is in the URL, so that any view can be shared.
type place struct {
	run    string
	values url.Values
}

// The parameters of a place.
const (
	queryParameter   = "q"
	viewParameter    = "view"
	pageParameter    = "page"
	pickParameter    = "pick" // the index of the pair, escort pair or interleaving point that the source shows
	fileParameter    = "file"
	lineParameter    = "line"
	findingParameter = "finding"
)

// The values of viewParameter.
const (
	tableView    = ""
	matrixView   = "matrix"
	branchesView = "branches"
	pointsView   = "points"
)

func (p place) query() string { return p.values.Get(queryParameter) }

func (p place) view() string {
	if view := p.values.Get(viewParameter); view == matrixView || view == branchesView || view == pointsView {
		return view
	}
	return tableView
}

// index is -1 if the parameter is missing or no number.
func (p place) index(parameter string) int {
	index, err := strconv.Atoi(p.values.Get(parameter))
	if err != nil {
		return -1
	}
	return index
}

func (p place) with(parameter string, value any) place {
	text := fmt.Sprint(value)
	if text == "" {
		return p.without(parameter)
	}
	p.values = maps.Clone(p.values)
	p.values.Set(parameter, text)
	return p
}

func (p place) without(parameters ...string) place {
	p.values = maps.Clone(p.values)
	for _, parameter := range parameters {
		p.values.Del(parameter)
	}
	return p
}

func (p place) withQuery(text string) place {
	return p.without(pageParameter, pickParameter, lineParameter).with(queryParameter, text)
}

func (p place) withView(view string) place {
	return p.without(pageParameter, pickParameter, lineParameter).with(viewParameter, view)
}

func (p place) picking(index int) place {
	return p.without(fileParameter, lineParameter).with(pickParameter, index)
}

func (p place) showing(at analysis.Location) place {
	return p.with(fileParameter, at.File).with(lineParameter, at.Line)
}

// at links to a section of the page.
func (p place) at(section string) string {
	link := url.URL{Path: RunPath(p.run), RawQuery: p.values.Encode(), Fragment: section}
	return link.String()
}

func (p place) href() string { return p.at("pairs") }

func (p place) csv() string {
	return apiPath(p.run) + "/pairs.csv?" + url.Values{queryParameter: {p.query()}}.Encode()
}

func (p place) witnessTrace(index int) string {
	return fmt.Sprintf("%s/trace/witness-%d", RunPath(p.run), index)
}

func (p place) pairTrace(pair *analysis.Pair) string {
	return fmt.Sprintf("%s?event=%d&line=%d", p.witnessTrace(*pair.Witness), pair.Event, pair.Read.Line)
}

// paging is one page of a list.
type paging struct {
	page, size, total int // pages count from 1
}

func (p place) paging(total, size int) paging {
	pages := max(1, (total+size-1)/size)
	return paging{page: min(max(p.index(pageParameter), 1), pages), size: size, total: total}
}

func (p paging) start() int { return (p.page - 1) * p.size }
func (p paging) end() int   { return min(p.page*p.size, p.total) }

func onPage[T any](items []T, p paging) []T { return items[p.start():p.end()] }

// stepPath takes the index of a step, which the explorer counts from 1.
func stepPath(trace string, step int) string { return fmt.Sprintf("%s?step=%d", trace, step+1) }
