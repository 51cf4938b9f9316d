package web

import (
	"encoding/json"
	"maps"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"
)

var (
	api           = sync.OnceValue(func() *openapi3.T { return must(openapi3.NewLoader().LoadFromData(description)) })
	pathParameter = regexp.MustCompile(`\{\w+\}`)
)

// checkAgainstDescription sees every answer that any test of this package gets.
func checkAgainstDescription(t *testing.T, request *http.Request, got answer) {
	for path, item := range api().Paths.Map() {
		operation := item.GetOperation(request.Method)
		if operation == nil || !must(regexp.MatchString("^"+pathParameter.ReplaceAllString(path, "[^/]+")+"$", request.URL.Path)) {
			continue
		}
		described := operation.Responses.Status(got.status)
		if described == nil && got.status < http.StatusBadRequest {
			t.Errorf("%s has no status %d", operation.OperationID, got.status)
			return
		} else if described == nil {
			described = operation.Responses.Default()
		}
		kind, _, _ := mime.ParseMediaType(got.header.Get("Content-Type"))
		if content := described.Value.Content[kind]; content == nil && got.body != "" {
			t.Errorf("%s has no %s answer with status %d", operation.OperationID, kind, got.status)
		} else if kind == "application/json" {
			checkSchema(t, content.Schema, []byte(got.body))
		}
	}
}

func checkSchema(t *testing.T, schema *openapi3.SchemaRef, text []byte) {
	var value any
	check(json.Unmarshal(text, &value))
	if err := schema.Value.VisitJSON(value); err != nil {
		t.Errorf("an answer departs from openapi.yaml: %v", err)
	}
}

func TestDescriptionIsValidAndHasEveryRoute(t *testing.T) {
	s, c := serveIdle(t, Config{})
	served := must(openapi3.NewLoader().LoadFromData([]byte(c.get("/api/v1/openapi.json").body)))
	check(served.Validate(t.Context()))
	described, routed := map[string]bool{}, map[string]bool{}
	for path, item := range served.Paths.Map() {
		for method := range item.Operations() {
			described[method+" "+path] = true
		}
	}
	check(chi.Walk(s.routes(nil), func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if isForScripts(path) {
			routed[method+" "+path] = true
		}
		return nil
	}))
	if !maps.Equal(described, routed) {
		t.Errorf("described: %q\nrouted:    %q", slices.Sorted(maps.Keys(described)), slices.Sorted(maps.Keys(routed)))
	}
}

func TestTheRestOfTheAPIAnswersAsDescribed(t *testing.T) {
	c := serve(t, Config{})
	run := c.finish(racy)
	for _, event := range c.events(run, "") {
		checkSchema(t, api().Components.Schemas["Event"], must(json.Marshal(event)))
	}
	if got := c.get(run.path() + "/completions?q=sta"); !strings.Contains(got.body, "status:") {
		t.Errorf("completions: %+v", got)
	}
	if got := c.get(run.path() + "/pairs.csv?q=x"); strings.Count(got.body, "\n") != 3 || !strings.Contains(got.body, ",racy.c,4,set,x,set,racy.c,11,main,") {
		t.Errorf("CSV: %+v", got)
	}
	steered := c.do(http.MethodPost, run.path()+"/traces/finding-0/wheel", strings.NewReader("thread=0&event=0"), "Content-Type", "application/x-www-form-urlencoded")
	if name := decode[struct{ Name string }](t, steered, http.StatusCreated).Name; c.get(run.path()+"/traces/"+name).status != http.StatusOK {
		t.Errorf("there is no trace %s", name)
	}
}

func TestMetricsCountRunsAndRequests(t *testing.T) {
	c := serve(t, Config{Workers: 1})
	c.finish(racy)
	c.get("/api/v1/runs/none")
	c.finish(part{"a.c", "int main(void) {}"}) // so that the first has been counted
	text := c.get("/metrics").body
	for _, line := range []string{
		`# TYPE heddle_runs gauge`,
		`heddle_runs{status="done"} 2`,
		`heddle_runs{status="queued"} 0`,
		`heddle_runs_ended_total{outcome="bug"} 1`,
		`heddle_http_requests_total{route="/api/v1/runs",status="201"} 2`,
		`heddle_http_requests_total{route="/api/v1/runs/{id}",status="404"} 1`,
		`heddle_http_request_seconds_count{route="/api/v1/runs"} 2`,
		`heddle_workers 1`,
	} {
		if !strings.Contains(text, "\n"+line+"\n") {
			t.Errorf("%s is missing from\n%s", line, text)
		}
	}
}
