//go:build linux

package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
)

// report prints figures, and counts the targets that they meet.
type report struct {
	out             io.Writer
	targets, missed int
}

func (r *report) line(format string, args ...any) { fmt.Fprintf(r.out, format+"\n", args...) }

// table prints a title, and rows in aligned columns.
func (r *report) table(title string, rows ...[]string) {
	r.line("\n## %s\n", title)
	w := tabwriter.NewWriter(r.out, 0, 0, 3, ' ', 0)
	for _, cells := range rows {
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	w.Flush()
}

// verdict words a target, and whether it was met.
func (r *report) verdict(target string, met bool) string {
	if r.targets++; met {
		return target + ": met"
	}
	r.missed++
	return target + ": MISSED"
}

func row(cells ...string) []string { return cells }

func perSecond(rate float64) string { return fmt.Sprintf("%.0f/s", rate) }

func times(ratio float64) string { return fmt.Sprintf("%.2f×", ratio) }

func millis(d time.Duration) string {
	if d < 10*time.Millisecond {
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
}

func mebibytes(size float64) string { return fmt.Sprintf("%.0f MiB", size) }
