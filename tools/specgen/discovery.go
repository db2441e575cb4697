package main

import (
	"encoding/json"
	"fmt"
	"regexp"
)

// A schema is a type or a property in a Google discovery document.
type schema struct {
	Ref                  string             `json:"$ref"`
	Type                 string             `json:"type"`
	Format               string             `json:"format"`
	Enum                 []string           `json:"enum"`
	ReadOnly             bool               `json:"readOnly"`
	Deprecated           bool               `json:"deprecated"`
	Items                *schema            `json:"items"`
	AdditionalProperties *schema            `json:"additionalProperties"`
	Properties           map[string]*schema `json:"properties"`
}

// scalarTypes maps a schema's type and format to the proto type with the same JSON.
var scalarTypes = map[[2]string]string{
	{"boolean", ""}:               "bool",
	{"integer", "int32"}:          "int32",
	{"integer", "uint32"}:         "uint32",
	{"number", "double"}:          "double",
	{"number", "float"}:           "float",
	{"string", ""}:                "string",
	{"string", "byte"}:            "bytes",
	{"string", "google-datetime"}: "string",
	{"string", "google-duration"}: "string",
	{"string", "int64"}:           "int64",
	{"string", "uint64"}:          "uint64",
}

// camelCase matches the names that survive the trip to snake_case and back.
var camelCase = regexp.MustCompile(`^[a-z][a-zA-Z0-9]*$`)

func parseDiscovery(document []byte, roots []string) (model, error) {
	var doc struct {
		Schemas map[string]*schema `json:"schemas"`
	}
	if err := json.Unmarshal(document, &doc); err != nil {
		return nil, err
	}
	m := model{}
	for _, root := range roots {
		if err := addSchema(m, doc.Schemas, root); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func addSchema(m model, schemas map[string]*schema, name string) error {
	if m[name] != nil {
		return nil
	}
	if schemas[name] == nil {
		return fmt.Errorf("there is no schema %s", name)
	}
	m[name] = message{}
	for jsonName, property := range schemas[name].Properties {
		if !camelCase.MatchString(jsonName) {
			return fmt.Errorf("%s.%s: the name is not camelCase", name, jsonName)
		}
		f := &field{OutputOnly: property.ReadOnly, Deprecated: property.Deprecated}
		m[name][snakeCase(jsonName)] = f

		value := property
		switch {
		case property.Items != nil:
			f.Shape, value = shapeList, property.Items
		case property.AdditionalProperties != nil:
			f.Shape, value = shapeMap, property.AdditionalProperties
		}
		if value.Ref != "" {
			f.Type = value.Ref
			if err := addSchema(m, schemas, value.Ref); err != nil {
				return err
			}
			continue
		}
		f.Type, f.Values = scalarTypes[[2]string{value.Type, value.Format}], value.Enum
		if f.Type == "" {
			return fmt.Errorf("%s.%s: no proto type for %q in format %q", name, jsonName, value.Type, value.Format)
		}
	}
	return nil
}
