package filter

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// Test reports whether a row passes a filter.
type Test[R any] func(R) bool

// Column is a field that means the same in SQL and on a row R in memory.
type Column[R any] struct {
	field Field
	// test is only given comparisons that field accepts.
	test func(Comparison) Test[R]
}

// Columns are what rows can be filtered by, in either place.
type Columns[R any] map[string]Column[R]

// Fields returns the columns' SQL side.
func (cs Columns[R]) Fields() Fields {
	fields := Fields{}
	for name, column := range cs {
		fields[name] = column.field
	}
	return fields
}

// Test returns the test that text stands for.
func (cs Columns[R]) Test(text string) (Test[R], error) {
	// some reports whether any of terms gives the answer want.
	some := func(terms []Test[R], row R, want bool) bool {
		return slices.ContainsFunc(terms, func(t Test[R]) bool { return t(row) == want })
	}
	p := parser[Test[R]]{
		fields: map[string]func(Comparison) (Test[R], error){},
		not:    func(t Test[R]) Test[R] { return func(row R) bool { return !t(row) } },
		or:     func(terms []Test[R]) Test[R] { return func(row R) bool { return some(terms, row, true) } },
		and:    func(terms []Test[R]) Test[R] { return func(row R) bool { return !some(terms, row, false) } },
	}
	for name, column := range cs {
		p.fields[name] = func(c Comparison) (Test[R], error) {
			c.bind = func(any) string { return "" }
			if _, err := column.field(c); err != nil {
				return nil, err
			}
			return column.test(c), nil
		}
	}
	return p.parse(text, func(R) bool { return true })
}

// TextColumn is Text, for rows in memory too.
func TextColumn[R any](column string, get func(R) string) Column[R] {
	return Column[R]{Text(column), func(c Comparison) Test[R] {
		pattern := wildcardPattern(c.Value)
		return func(row R) bool { return pattern.MatchString(get(row)) }
	}}
}

// wildcardPattern matches a whole text, in which a * stands for any characters.
func wildcardPattern(value string) *regexp.Regexp {
	return regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(value), `\*`, `.*`) + `$`)
}

// EnumColumn is Enum, for rows in memory too.
func EnumColumn[R any](column string, enum protoreflect.EnumDescriptor, get func(R) string) Column[R] {
	return Column[R]{Enum(column, enum), func(c Comparison) Test[R] {
		name := strings.ToUpper(c.Value)
		return func(row R) bool { return get(row) == name }
	}}
}

// LabelsColumn is Labels, for rows in memory too.
func LabelsColumn[R any](column string, get func(R) map[string]string) Column[R] {
	return Column[R]{Labels(column), func(c Comparison) Test[R] {
		switch {
		case c.Key == "" && c.isPresence():
			return func(row R) bool { return len(get(row)) > 0 }
		case c.Key == "":
			c.Key, c.Value = c.Value, "*"
		}
		pattern := wildcardPattern(c.Value)
		return func(row R) bool {
			value, has := get(row)[c.Key]
			return has && pattern.MatchString(value)
		}
	}}
}

// BoolColumn is Bool, for rows in memory too.
func BoolColumn[R any](condition string, get func(R) bool) Column[R] {
	return Column[R]{Bool(condition), func(c Comparison) Test[R] {
		want := strings.EqualFold(c.Value, "true")
		return func(row R) bool { return get(row) == want }
	}}
}

// TimeColumn is Time, for rows in memory too.
func TimeColumn[R any](column string, get func(R) time.Time) Column[R] {
	return Column[R]{Time(column), func(c Comparison) Test[R] {
		at, _ := time.Parse(time.RFC3339, c.Value)
		return func(row R) bool {
			order := get(row).Truncate(time.Microsecond).Compare(at.Truncate(time.Microsecond))
			return strings.IndexByte(c.Comparator, "<=>"[order+1]) >= 0
		}
	}}
}
