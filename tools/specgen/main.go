// Command specgen writes the platform specs under proto/ from the API
// descriptions inside the pinned Go modules. Run it from the repository's root.
//
// Each file in overlays/ makes one .proto, in four stages: a source becomes a
// model, the lock numbers it, the overlay trims and marks it, and it is printed.
// The lock comes before the overlay so that a field which upstream has dropped
// keeps its rules as well as its number.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
)

const home = "tools/specgen"

func main() {
	log.SetFlags(0)
	overlays, _ := filepath.Glob(filepath.Join(home, "overlays", "*.yaml")) // The pattern is well formed.
	if len(overlays) == 0 {
		log.Fatal("specgen: no overlays found; run it from the repository's root")
	}
	for _, path := range overlays {
		if err := regenerate(path); err != nil {
			log.Fatalf("specgen: %s: %v", path, err)
		}
	}
}

func regenerate(overlayPath string) error {
	o, err := readOverlay(overlayPath)
	if err != nil {
		return err
	}
	upstream, err := o.Source.read(o.rootNames())
	if err != nil {
		return fmt.Errorf("reading the source: %w", err)
	}
	lockPath := filepath.Join(home, "locks", filepath.Base(overlayPath))
	locked, err := readLock(lockPath)
	if err != nil {
		return err
	}
	protoText, lockText, err := generate(o, upstream, locked)
	if err != nil {
		return err
	}
	if err := write(lockPath, lockText); err != nil {
		return err
	}
	return write(filepath.Join("proto", o.file()), protoText)
}

// generate returns the text of the .proto and of the next lock.
func generate(o *overlay, upstream, locked model) (protoText, lockText []byte, err error) {
	if err := number(upstream, locked); err != nil {
		return nil, nil, err
	}
	if lockText, err = printLock(upstream); err != nil {
		return nil, nil, err
	}
	if err := o.apply(upstream); err != nil {
		return nil, nil, err
	}
	return printProto(o, upstream), lockText, nil
}

func write(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}
