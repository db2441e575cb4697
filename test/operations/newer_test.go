package operations_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/record"
)

// During an upgrade, or after going back, this release meets the rows of the next.
func TestWhatOnlyANewerReleaseUnderstandsIsLeftToIt(t *testing.T) {
	t.Parallel()
	const unknown = 99
	// Of two encoded messages in a row, the fields of the second count.
	merge := func(table, column string, m proto.Message) string {
		encoded, err := proto.Marshal(m)
		require.NoError(t, err)
		return fmt.Sprintf(`UPDATE %s SET %s = %[2]s || '\x%x'::bytea`, table, column, encoded)
	}
	managed := func(m *v1.Management) string {
		return merge("resources", "fields", &v1.Cluster{Management: m}) + ` WHERE cluster_uid IS NULL`
	}
	for name, statement := range map[string]string{
		"state":           `UPDATE resources SET standing = 'HIBERNATING'`,
		"mode":            managed(&v1.Management{Mode: v1.Management_Mode(unknown).Enum()}),
		"deletion policy": managed(&v1.Management{DeletionPolicy: v1.Management_DeletionPolicy(unknown).Enum()}),
		"field":           `UPDATE resources SET fields = fields || '\xb83e01'::bytea`, // Number 999 is true.
		"verb":            merge("operations", "metadata", &v1.OperationMetadata{Verb: "hibernate"}),
		"reconcile mode":  merge("operations", "work", &record.Work{Mode: unknown}),
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, options{NoWorkers: true})
			stop := w.Work()
			w.made()
			stop()
			op := w.remove()
			w.sql(statement)

			w.Work()
			w.overtake()
			assert.Equal(t, "QUEUED", w.phase(op))
			w.Post(op.Name()+":cancel", `{}`).Refused("UNAVAILABLE")
		})
	}
}
