package yamlfile

import (
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// File is a file that a path names, or one that was found in a folder.
type File struct {
	Name     string
	InFolder bool
	// Unread says that it is in a folder, and is hidden or not named as JSON or YAML.
	// It may be a hidden folder, an empty one, or a link to a folder.
	Unread    bool
	Documents []Node
}

// Read ranges over the documents of each file in paths, going on after an error.
// A folder stands for the JSON and YAML files beneath it that are not hidden.
// A file that is named twice is read once.
func Read(paths []string, stdin io.Reader) iter.Seq2[[]Node, error] {
	return func(yield func([]Node, error) bool) {
		for file, err := range Files(paths, stdin) {
			if !file.Unread && !yield(file.Documents, err) {
				return
			}
		}
	}
}

// Files is Read for a caller that needs to know where documents come from, and what was not read.
func Files(paths []string, stdin io.Reader) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		var p parser
		seen := map[string]bool{}
		for _, path := range paths {
			files, err := filesIn(path)
			if err != nil && !yield(File{}, err) {
				return
			}
			for _, file := range files {
				if seen[filepath.Clean(file.Name)] {
					continue
				}
				var err error
				if !file.Unread {
					seen[filepath.Clean(file.Name)] = true
					file.Documents, err = p.readFile(file.Name, stdin)
				}
				if !yield(file, err) {
					return
				}
			}
		}
	}
}

func (p *parser) readFile(name string, stdin io.Reader) ([]Node, error) {
	source := stdin
	if name == Stdin {
		name = "<stdin>"
	} else {
		file, err := os.Open(name) //nolint:gosec // The user names the file.
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	content, err := io.ReadAll(io.LimitReader(source, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	return p.parse(name, content)
}

func filesIn(path string) (files []File, err error) {
	if path == Stdin {
		return []File{{Name: path}}, nil
	}
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return []File{{Name: path}}, nil
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		if entry.IsDir() && !hidden && (name == "." || !IsEmptyFolder(filepath.Join(path, name))) {
			return nil
		}
		known := !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
		files = append(files, File{Name: filepath.Join(path, name), InFolder: true, Unread: hidden || !known})
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return files, err
}

// IsEmptyFolder reports whether path is a folder with nothing in it.
func IsEmptyFolder(path string) bool {
	entries, err := os.ReadDir(path)
	return err == nil && len(entries) == 0
}
