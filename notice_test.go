package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestNoticeNamesEveryModuleInTheBinary(t *testing.T) {
	notice, err := os.ReadFile("NOTICE")
	if err != nil {
		t.Fatal(err)
	}
	modules, err := exec.Command("go", "list", "-buildvcs=false", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}").Output()
	if err != nil || len(modules) == 0 {
		t.Fatal("listing the modules: ", err)
	}
	named := strings.Fields(strings.ReplaceAll(string(notice), ",", " "))
	for _, module := range slices.Compact(strings.Fields(string(modules))) {
		if !slices.Contains(named, module) {
			t.Errorf("NOTICE does not give the licence of %s", module)
		}
	}
}
