// Package migrations holds the database schema as forward migrations. A file
// that has been released never changes: add another.
package migrations

import "embed"

// Files are the migrations, in goose's format.
//
//go:embed *.sql
var Files embed.FS
