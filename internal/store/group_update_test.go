package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
)

var demoLane = lane{"projects/demo", "providers/gcp"}

// member raises the generation of a cluster in a group, and then calls then.
type member struct {
	id   string
	then func(*Tx) error

	calls int
	err   error
}

// inOneGroup starts the members, and returns once they are all in one group. wait returns when they have ended.
func inOneGroup(t *testing.T, s *Store, members ...*member) (wait func()) {
	s.workerUpdates.mu.Lock()
	s.workerUpdates.running[demoLane]++ // The lane looks busy.
	s.workerUpdates.mu.Unlock()
	var running sync.WaitGroup
	for _, m := range members {
		root := resource.Clusters.Name(demoLane.project, m.id)
		running.Go(func() {
			defer func() {
				if recover() != nil {
					m.err = errors.New("panic")
				}
			}()
			m.err = s.WriteFamily(t.Context(), root, "providers/gcp", WaitInFull, func(tx *Tx) error {
				m.calls++
				f, err := tx.Lock(t.Context(), root, "")
				if err != nil {
					return err
				}
				tx.exec(nil, `UPDATE resources SET generation = $2 WHERE name = $1`, root, f.Objects[0].Generation+1)
				if m.then == nil {
					return nil
				}
				return m.then(tx)
			})
		})
	}
	require.Eventually(t, func() bool {
		s.workerUpdates.mu.Lock()
		defer s.workerUpdates.mu.Unlock()
		return len(s.workerUpdates.waiting[demoLane]) == len(members)
	}, time.Minute, time.Millisecond)
	s.workerUpdates.drain(demoLane)
	return running.Wait
}

func TestGroupsOfUpdates(t *testing.T) {
	t.Parallel()
	s, clusters := fleet(t)
	column := func(sql string) []string {
		values, err := readAll(t.Context(), s, pgx.RowTo[string], sql+` FROM resources WHERE type = 'clusters' AND project = 'projects/demo' ORDER BY 1`)
		require.NoError(t, err)
		return values
	}
	run := func(members ...*member) (generations []string) {
		_, err := s.pool.Exec(t.Context(), `UPDATE resources SET generation = 0`)
		require.NoError(t, err)
		inOneGroup(t, s, members...)()
		return column(`SELECT right(name, 1) || generation`)
	}

	t.Run("members share a transaction", func(t *testing.T) {
		assert.Equal(t, []string{"a1", "b1"}, run(&member{id: "a"}, &member{id: "b"}))
		assert.Len(t, column(`SELECT DISTINCT xmin::text`), 1)
	})
	t.Run("a second change of a family sees the first", func(t *testing.T) {
		assert.Equal(t, []string{"a3", "b0"}, run(&member{id: "a"}, &member{id: "a"}, &member{id: "a"}))
	})
	for name, fail := range map[string]func(*Tx) error{
		"an error":      func(*Tx) error { return errors.New("no") },
		"a panic":       func(*Tx) error { panic("a bug") },
		"a refused row": func(tx *Tx) error { tx.exec(nil, `SELECT 1 / 0`); return nil },
		"a time-out": func(tx *Tx) error {
			tx.exec(nil, `SET LOCAL statement_timeout = '10ms'`)
			tx.exec(nil, `SELECT pg_sleep(60)`)
			return nil
		},
	} {
		t.Run(name+" fails only its member", func(t *testing.T) {
			failing, other := &member{id: "a", then: fail}, &member{id: "b"}
			assert.Equal(t, []string{"a0", "b1"}, run(failing, other))
			assert.Error(t, failing.err)
			assert.NoError(t, other.err)
		})
	}
	t.Run("a member that reads runs alone, even if it ignores the error", func(t *testing.T) {
		reader := &member{id: "a", then: func(tx *Tx) error { _, _ = tx.Now(t.Context()); return nil }}
		assert.Equal(t, []string{"a1", "b1"}, run(reader, &member{id: "b"}))
		assert.Equal(t, 2, reader.calls)
		assert.Len(t, column(`SELECT DISTINCT xmin::text`), 2)
	})
	t.Run("a member whose caller has gone commits nothing", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		err := s.WriteFamilyFor(ctx, clusters[0].Name, "user:a", func(tx *Tx) error {
			tx.exec(nil, `UPDATE resources SET generation = 99`)
			cancel()
			return nil
		})
		require.ErrorIs(t, err, context.Canceled)
		assert.NotContains(t, column(`SELECT generation::text`), "99")
	})
	t.Run("a slow member holds up no other", func(t *testing.T) {
		release := make(chan struct{})
		slow := &member{id: "a", then: func(*Tx) error { <-release; return nil }}
		other := &member{id: "b"}
		_, err := s.pool.Exec(t.Context(), `UPDATE resources SET generation = 0`)
		require.NoError(t, err)
		wait := inOneGroup(t, s, slow, other)
		require.Eventually(t, func() bool { return slices.Contains(column(`SELECT right(name, 1) || generation`), "b1") }, time.Minute, time.Millisecond)
		close(release)
		wait()
		require.NoError(t, errors.Join(slow.err, other.err))
		assert.Equal(t, []string{"a1", "b1"}, column(`SELECT right(name, 1) || generation`))
	})
	t.Run("a locked family holds up no other", func(t *testing.T) {
		holder, err := s.pool.Begin(t.Context())
		require.NoError(t, err)
		_, err = holder.Exec(t.Context(), `UPDATE resources SET generation = 10 WHERE uid = $1`, uuid.MustParse(clusters[0].UID))
		require.NoError(t, err)
		wait := inOneGroup(t, s, &member{id: "a"}, &member{id: "b"})
		assert.Contains(t, column(`SELECT right(name, 1) || generation`), "b2")
		require.NoError(t, holder.Commit(t.Context()))
		wait()
		assert.Contains(t, column(`SELECT right(name, 1) || generation`), "a11")
	})
	t.Run("a member that runs alone keeps its brief wait", func(t *testing.T) {
		holder, err := s.pool.Begin(t.Context())
		require.NoError(t, err)
		_, err = holder.Exec(t.Context(), `SELECT FROM resources WHERE uid = $1 FOR UPDATE`, uuid.MustParse(clusters[0].UID))
		require.NoError(t, err)
		var timeout string
		err = s.WriteFamily(t.Context(), clusters[0].Name, "providers/gcp", WaitBriefly, func(tx *Tx) error {
			timeout, _ = readValue[string](t.Context(), tx, `SHOW lock_timeout`)
			_, err := tx.Lock(t.Context(), clusters[0].Name, "")
			return err
		})
		require.ErrorIs(t, err, ErrLocked)
		assert.Equal(t, "100ms", timeout)
		require.NoError(t, holder.Rollback(t.Context()))
	})
}

func TestLargeFamiliesDoNotShareAGroup(t *testing.T) {
	t.Parallel()
	s, _ := fleet(t)
	// Each would fit in a group by itself.
	fields, err := proto.Marshal(&v1.Cluster{Description: new(strings.Repeat("a", maxGroupBytes*2/3))})
	require.NoError(t, err)
	_, err = s.pool.Exec(t.Context(), `UPDATE resources SET fields = $1 WHERE type = 'clusters'`, fields)
	require.NoError(t, err)

	var grouped atomic.Int32
	count := func(tx *Tx) error {
		if tx.preloaded != nil {
			grouped.Add(1)
		}
		return nil
	}
	a, b := &member{id: "a", then: count}, &member{id: "b", then: count}
	inOneGroup(t, s, a, b)()
	require.NoError(t, errors.Join(a.err, b.err))
	assert.Zero(t, grouped.Load())
	inOneGroup(t, s, a)()
	assert.EqualValues(t, 1, grouped.Load())
}

func TestAMemberStopsWaitingForItsGroup(t *testing.T) {
	t.Parallel()
	s, clusters := fleet(t)
	s.workerUpdates.running[demoLane]++ // The lane stays busy.
	write := func(ctx context.Context) error {
		return s.WriteFamily(ctx, clusters[0].Name, "providers/gcp", WaitInFull, func(*Tx) error { return errors.New("it ran") })
	}

	gone, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, write(gone), context.Canceled)

	s.writers.maxWait = time.Millisecond
	require.EqualError(t, write(t.Context()), errContended().Error())
}

func TestReadFamiliesAgreesWithLock(t *testing.T) {
	t.Parallel()
	s, clusters := fleet(t)
	roots := []resource.Name{"projects/demo/clusters/none"}
	for _, cluster := range clusters {
		roots = append(roots, cluster.Name)
	}
	require.NoError(t, s.Write(t.Context(), resource.Root, func(tx *Tx) error {
		for _, o := range []*resource.Object{clusters[0], clusters[2], clusters[0]} {
			tx.InsertOperation(&resource.Operation{
				UID: uuid.NewString(), TargetUID: o.UID, RootUID: o.UID, Meta: &v1.OperationMetadata{Target: string(o.Name)}, Work: &record.Work{},
			})
		}
		return nil
	}))
	outline := func(f *Family) []string {
		names := []string{f.Project.GetName(), f.Provider.GetName()}
		for _, o := range f.Objects {
			names = append(names, string(o.Name))
		}
		for _, op := range f.Queue {
			names = append(names, op.UID)
		}
		return names
	}
	families, err := s.ReadFamilies(t.Context(), "providers/gcp", roots)
	require.NoError(t, err)
	require.Len(t, families, len(clusters))
	for root, read := range families {
		require.NoError(t, s.Write(t.Context(), root, func(tx *Tx) error {
			locked, err := tx.Lock(t.Context(), root, "")
			assert.Equal(t, outline(locked), outline(read))
			return err
		}))
	}
	families, err = s.ReadFamilies(t.Context(), "providers/other", roots)
	require.NoError(t, err)
	assert.Empty(t, families)
}
