// Package record holds the protobuf messages that only the database sees.
package record
