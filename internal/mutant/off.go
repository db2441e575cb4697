//go:build !mutant

package mutant

// Is reports whether this process is the given mutant.
func Is(Name) bool { return false }
