package store

import (
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Emit writes an event. labels are its target's.
func (tx *Tx) Emit(event *v1.Event, labels map[string]string) {
	tx.exec(nil, `INSERT INTO new_events (time, project, target, type, actor, labels, body) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		event.GetTime().AsTime(), resource.Name(event.GetTarget()).Project(), event.GetTarget(), event.GetType().String(),
		event.GetActor(), labelsColumn(labels), tx.encode(event))
}
