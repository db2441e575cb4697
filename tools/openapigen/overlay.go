package main

import (
	"bytes"
	_ "embed"
	"fmt"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/reflect/protoreflect"
)

//go:embed overlay.yaml
var overlayYAML []byte

// overlay is what the protos do not say. overlay.yaml explains each part.
type overlay struct {
	Description string `yaml:"description"`
	Tags        []struct {
		Service protoreflect.Name `yaml:"service"`
		Name    string            `yaml:"name"`
	} `yaml:"tags"`
	OperationIDs map[string]string                `yaml:"operationIds"`
	Prefixes     map[protoreflect.FullName]string `yaml:"prefixes"`
	Names        map[protoreflect.FullName]string `yaml:"names"`
	Comments     map[protoreflect.FullName]string `yaml:"comments"`
	Omit         []protoreflect.FullName          `yaml:"omit"`
	ErrorDetails []protoreflect.FullName          `yaml:"errorDetails"`
	Examples     struct {
		Parameters map[string]any `yaml:"parameters"`
		Requests   map[string]any `yaml:"requests"`
		Schemas    map[string]any `yaml:"schemas"`
	} `yaml:"examples"`
}

func loadOverlay() (*overlay, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(overlayYAML))
	decoder.KnownFields(true)
	var o overlay
	if err := decoder.Decode(&o); err != nil {
		return nil, fmt.Errorf("reading overlay.yaml: %w", err)
	}
	return &o, nil
}
