//go:build linux

// Command bench measures fleetgate beside kube-apiserver on etcd, and against
// its own targets. Everything runs on loopback. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// clients is how many calls are in flight at a time.
const clients = 16

// part is one experiment. It starts and stops its own servers.
type part struct {
	name string
	run  func(context.Context, *bench) error
}

var parts = []part{
	{"compare", compare},
	{"floor", floor},
	{"workers", workers},
	{"replicas", replicas},
	{"waiting", waiting},
	{"growth", growth},
	{"portal", portal},
	{"guardrails", guardrails},
	{"rollouts", rollouts},
	{"plan", planUnchanged},
	{"watchers", watchers},
	{"webhooks", webhooks},
	{"abuse", abuse},
	{"sync", syncEKS},
	{"start", startUp},
}

// bench is what the parts share.
type bench struct {
	*report
	// program is the fleetgate binary, and peerDir the folder that has the peer's.
	program, peerDir string
	chart            string
	scale            float64
	rounds           int
	secrets          secrets
}

// size scales a count, and keeps it large enough to mean something.
func (b *bench) size(n int) int { return max(clients, int(float64(n)*b.scale)) }

// span scales a time.
func (b *bench) span(d time.Duration) time.Duration {
	return max(2*time.Second, time.Duration(float64(d)*b.scale))
}

func main() {
	b := &bench{report: &report{out: os.Stdout}}
	flag.StringVar(&b.program, "fleetgate", "bin/fleetgate", "the `program` to measure")
	flag.StringVar(&b.peerDir, "peer", "", "`folder` with kube-apiserver and etcd; if empty, fleetgate is measured alone")
	flag.StringVar(&b.chart, "chart", "", "`file` to draw the comparison in, as SVG")
	flag.Float64Var(&b.scale, "scale", 1, "`factor` for every count and duration")
	flag.IntVar(&b.rounds, "rounds", 3, "`number` of times that each comparison is made; the median counts")
	only := flag.String("only", "", "`parts` to run, with commas between them: "+strings.Join(partNames(), ", "))
	limit := flag.Duration("timeout", 90*time.Minute, "bound on the whole run")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithTimeout(ctx, *limit)
	err := b.run(ctx, strings.FieldsFunc(*only, func(r rune) bool { return r == ',' }))
	cancel()
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func partNames() (names []string) {
	for _, p := range parts {
		names = append(names, p.name)
	}
	return names
}

func (b *bench) run(ctx context.Context, only []string) (err error) {
	for _, name := range only {
		if !slices.Contains(partNames(), name) {
			return fmt.Errorf("-only: %q must be one of %s", name, strings.Join(partNames(), ", "))
		}
	}
	if b.rounds < 1 {
		return fmt.Errorf("-rounds: %d must be 1 or more", b.rounds)
	}
	if b.secrets, err = newSecrets(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.secrets.dir)) }()
	b.line("%s", machine())
	for _, p := range parts {
		if len(only) > 0 && !slices.Contains(only, p.name) {
			continue
		}
		if err := p.run(ctx, b); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	b.line("\nTargets missed: %d of %d.", b.missed, b.targets)
	return nil
}
