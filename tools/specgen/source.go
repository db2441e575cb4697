package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A source says where an API is described.
type source struct {
	// Module is a Go module that go.mod pins.
	Module string `yaml:"module"`
	// Discovery is the path of a Google discovery document inside it.
	Discovery string `yaml:"discovery"`

	// Package, instead of both, is a protobuf package that descriptors.go imports.
	Package string `yaml:"package"`
}

// read returns the root messages and all that they use.
func (s source) read(roots []string) (model, error) {
	if s.Package != "" {
		return readDescriptors(s.Package, roots)
	}
	list := exec.CommandContext(context.Background(), "go", "list", "-m", "-f", "{{.Dir}}", s.Module)
	list.Stderr = os.Stderr
	dir, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("finding %s: %w", s.Module, err)
	}
	document, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), s.Discovery))
	if err != nil {
		return nil, err
	}
	return parseDiscovery(document, roots)
}
