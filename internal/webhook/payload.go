package webhook

import (
	"encoding/json"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

// payload returns the body of a delivery.
func payload(format v1.Webhook_Format, event *v1.Event) ([]byte, error) {
	if format == v1.Webhook_TEXT {
		return json.Marshal(map[string]string{"text": chatText(event)})
	}
	data, err := protojson.Marshal(event)
	if err != nil {
		return nil, err
	}
	return json.Marshal(struct {
		Type      string          `json:"type"`
		Timestamp time.Time       `json:"timestamp"`
		Data      json.RawMessage `json:"data"`
	}{event.GetType().String(), event.GetTime().AsTime(), data})
}
