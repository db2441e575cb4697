package store

import (
	"errors"

	"google.golang.org/protobuf/proto"
)

// encode marshals m for a column. A failure fails the transaction.
func (tx *Tx) encode(m proto.Message) []byte {
	// With maps in order, since a stored spec goes to clients as it is.
	encoded, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte{}, m)
	tx.err = errors.Join(tx.err, err)
	return encoded
}

// decoder unmarshals a row's columns and keeps the first error.
type decoder struct{ err error }

func decode[M proto.Message](d *decoder, encoded []byte, m M) M {
	if d.err == nil {
		d.err = proto.Unmarshal(encoded, m)
	}
	return m
}

// labelsColumn keeps a nil map from becoming NULL.
func labelsColumn(labels map[string]string) map[string]string {
	if labels == nil {
		return map[string]string{}
	}
	return labels
}
