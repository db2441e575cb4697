//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const unchangedPlanTarget = 5 * time.Second

// planUnchanged times the whole command, as CI runs it, on a folder with one file for each cluster.
func planUnchanged(ctx context.Context, b *bench) error {
	s, err := newSite()
	if err != nil {
		return err
	}
	defer s.close()
	g, _, err := b.startWithWorkers(ctx, s)
	if err != nil {
		return err
	}
	size, folder := b.size(1000), s.path("fleet")
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	for i := range size {
		manifest := strings.Replace(cluster, "{", fmt.Sprintf(`{"name": "%s/clusters/%s",`, project, clusterID(i)), 1)
		if err := os.WriteFile(filepath.Join(folder, clusterID(i)+".json"), []byte(manifest), 0o600); err != nil {
			return err
		}
	}
	run := func(args ...string) (string, error) {
		return output(ctx, b.program, append(args, "-f", folder, "--owner=fleet", "--server", g.grpcAddress, "--token", b.secrets.user)...)
	}
	if _, err := run("apply", "--summary"); err != nil {
		return err
	}
	if err := g.db.settle(ctx); err != nil {
		return err
	}
	var durations []time.Duration
	for range b.rounds {
		began := time.Now()
		out, err := run("plan", "--prune")
		if err != nil {
			return err
		}
		durations = append(durations, time.Since(began))
		if want := fmt.Sprintf("0 to create, 0 to update, %d unchanged.\n", size); out != want {
			return fmt.Errorf("the plan is %q, and not %q", out, want)
		}
	}
	took := slices.Sorted(slices.Values(durations))[len(durations)/2]
	b.table("A plan with --owner and --prune",
		row("Unchanged manifests", "Took", ""),
		row(fmt.Sprint(size), millis(took), b.verdict(unchangedPlanTarget.String(), took < unchangedPlanTarget)))
	return nil
}
