// Package openapi holds the OpenAPI 3 document of fleetgate's REST API.
package openapi

import _ "embed"

// Document is the document in JSON. make generate writes it from the protos.
//
//go:embed openapi.json
var Document string
