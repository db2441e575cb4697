//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"
)

const (
	floorTable = `CREATE TABLE floor (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, body text);
		INSERT INTO floor (body) SELECT repeat('x', 600) FROM generate_series(1, 3000)`
	floorRow = "INSERT INTO floor (body) VALUES (repeat('x', 600));\n"
	fourRows = "BEGIN;\n" + floorRow + floorRow + floorRow + floorRow + "COMMIT;\n"
)

var pgbenchRate = regexp.MustCompile(`tps = ([0-9.]+)`)

// floor measures what Postgres does with no fleetgate in front.
func floor(ctx context.Context, b *bench) error {
	s, err := newSite()
	if err != nil {
		return err
	}
	defer s.close()
	db, err := s.startDatabase(ctx)
	if err != nil {
		return err
	}
	version, err := db.sql(ctx, "SHOW server_version")
	if err != nil {
		return err
	}
	if _, err := db.sql(ctx, floorTable); err != nil {
		return err
	}
	var rows [][]string
	for _, script := range [][2]string{
		{"Key look-ups", "\\set id random(1, 3000)\nSELECT body FROM floor WHERE id = :id;\n"},
		{"Four-row transactions", fourRows},
		{"The same, pipelined", "\\startpipeline\n" + fourRows + "\\endpipeline\n"},
	} {
		if err := os.WriteFile(s.path("script.sql"), []byte(script[1]), 0o600); err != nil {
			return err
		}
		out, err := output(ctx, db.Program("pgbench"), "--no-vacuum", "--protocol=prepared", "--file", s.path("script.sql"),
			fmt.Sprint("--client=", clients), fmt.Sprintf("--time=%.0f", b.span(5*time.Second).Seconds()), db.URL())
		if err != nil {
			return err
		}
		found := pgbenchRate.FindStringSubmatch(out)
		if found == nil {
			return fmt.Errorf("pgbench gave no rate: %s", out)
		}
		rate, _ := strconv.ParseFloat(found[1], 64) // The pattern has checked it.
		rows = append(rows, row(script[0], perSecond(rate)))
	}
	b.table("The floor: pgbench on PostgreSQL "+version, rows...)
	return nil
}
