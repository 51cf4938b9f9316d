// Compare runs the programs of a manifest through Heddle and through the peers that are on PATH, one
// at a time, and prints a table. docs/speed.md describes it.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

func main() {
	log.SetFlags(0)
	heddle := flag.String("heddle", "./heddle", "the binary to measure")
	root := flag.String("root", "", "the `folder` that the manifest's paths start from; by default its own")
	repeats := flag.Int("repeats", 3, "runs of each, of which the median is shown")
	timeout := flag.Duration("timeout", time.Minute, "for one run")
	flag.Parse()
	manifest := "bench/programs/manifest.tsv"
	if flag.NArg() > 0 {
		manifest = flag.Arg(0)
	}
	if *root == "" {
		*root = filepath.Dir(manifest)
	}
	text, err := os.ReadFile(manifest)
	if err != nil || *repeats < 1 {
		log.Fatal("usage: compare [flags] [MANIFEST], with at least one repeat: ", err)
	}

	tools := installed(*heddle)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "program\ttool\tverdict\texecutions\tCPU s\tpeak MiB\ttimes Heddle's")
	ratios := make([][]float64, len(tools))
	for line := range strings.Lines(string(text)) {
		path, flags, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if path == "" || strings.HasPrefix(path, "#") {
			continue
		}
		results, err := measure(tools, filepath.Join(*root, path), strings.Fields(flags), *repeats, *timeout)
		if err != nil {
			log.Fatal(err)
		}
		for i, r := range results {
			ratio := r.cpu.Seconds() / results[0].cpu.Seconds()
			if r.verdict != unknown && r.verdict == results[0].verdict {
				ratios[i] = append(ratios[i], ratio)
			}
			fmt.Fprintf(table, "%s %s\t%s\t%s\t%s\t%.2f\t%d\t%.2f\n", filepath.Base(path), flags, tools[i].name, r.verdict, r.executions, r.cpu.Seconds(), r.peakKiB>>10, ratio)
		}
	}
	for i, tool := range tools {
		fmt.Fprintf(table, "geometric mean of %d agreed\t%s\t\t\t\t\t%.2f\n", len(ratios[i]), tool.name, geometricMean(ratios[i]))
	}
	if err := table.Flush(); err != nil {
		log.Fatal(err)
	}
}

// measure takes the tools in turn, so that a change in the machine's load falls on them all.
func measure(tools []tool, file string, flags []string, repeats int, timeout time.Duration) (medians []result, err error) {
	runs := make([][]result, len(tools))
	for range repeats {
		for i, tool := range tools {
			r, err := tool.run(file, flags, timeout)
			if err != nil {
				return nil, err
			}
			runs[i] = append(runs[i], r)
		}
	}
	for _, results := range runs {
		slices.SortFunc(results, func(a, b result) int { return int(a.cpu - b.cpu) })
		medians = append(medians, results[len(results)/2])
	}
	return medians, nil
}

func geometricMean(values []float64) float64 {
	var sum float64
	for _, value := range values {
		sum += math.Log(value)
	}
	return math.Exp(sum / float64(len(values)))
}
