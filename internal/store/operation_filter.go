package store

import (
	"fmt"
	"strings"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/store/filter"
)

// operationFilter is what lists of operations can be filtered by.
var operationFilter = filter.Fields{
	"target":      filter.Name("target"),
	"verb":        filter.AnyCase("verb"),
	"done":        filter.Bool("end_time IS NOT NULL"),
	"failed":      filter.Bool("is_failure(outcome)"),
	"phase":       filter.Enum("phase", v1.OperationMetadata_Phase(0).Descriptor()),
	"create_time": operationCreateTime,
	// The first release has it only in the metadata.
	"requester": filter.Text("coalesce(requester, convert_from(proto_field(metadata, 3), 'UTF8'))"),
}

// operationCreateTime compares create_time, and also bounds seq by that of the first or last match.
// A list goes by seq, and would otherwise read every operation on the other side of the time.
func operationCreateTime(c filter.Comparison) (string, error) {
	matches, err := filter.Time("create_time")(c)
	// Each half has an index of its own. The + 0 keeps Postgres from walking the index of seq instead.
	seqs := fmt.Sprintf(`(seq + 0) FROM (SELECT seq FROM operations WHERE end_time IS NOT NULL AND %[1]s
		UNION ALL SELECT seq FROM operations WHERE end_time IS NULL AND %[1]s) matches`, matches)
	if strings.HasPrefix(c.Comparator, ">") {
		return matches + ` AND seq >= (SELECT min` + seqs + `)`, err
	}
	return matches + ` AND seq <= (SELECT max` + seqs + `)`, err
}
