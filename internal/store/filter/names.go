package filter

import (
	"errors"
	"slices"
	"strings"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// Name is a column of resource names. A value matches in any letter case, and
// may leave out the start of the name: web and clusters/web both match projects/demo/clusters/web.
// A value that is itself a whole name, such as blueprints/small, matches only that.
func Name(column string) Field {
	return func(c Comparison) (string, error) {
		if name, ok := fullName(c.Value); ok {
			c.Value = name
			return Text(column)(c) // Only this form can use an index.
		}
		whole, err := AnyCase(column)(c)
		if err != nil {
			return "", err
		}
		tested := "split_part(" + column + ", '/', -1)"
		if strings.Contains(c.Value, "/") {
			tested, c.Value = column, "*/"+c.Value
		}
		end, err := AnyCase(tested)(c)
		return whole + " OR " + end, err
	}
}

// NameColumn is Name, for rows in memory too.
func NameColumn[R any](column string, get func(R) string) Column[R] {
	return Column[R]{Name(column), func(c Comparison) Test[R] {
		if name, ok := fullName(c.Value); ok {
			return func(row R) bool { return get(row) == name }
		}
		value := strings.ToLower(c.Value)
		whole, end := wildcardPattern(value), wildcardPattern("*/"+value)
		return func(row R) bool {
			name := strings.ToLower(get(row))
			if strings.Contains(value, "/") {
				return whole.MatchString(name) || end.MatchString(name)
			}
			return whole.MatchString(name) || whole.MatchString(name[strings.LastIndexByte(name, '/')+1:])
		}
	}}
}

// ProjectColumn is NameColumn for the project of the resources whose names are in nameColumn.
// One project becomes a range of those names, which their index has in order.
func ProjectColumn[R any](column, nameColumn string, get func(R) string) Column[R] {
	names := NameColumn(column, get)
	return Column[R]{func(c Comparison) (string, error) {
		id := strings.TrimPrefix(strings.ToLower(c.Value), resource.Projects.Segment+"/")
		if c.Comparator != "=" || strings.ContainsAny(id, "/*") {
			return names.field(c)
		}
		prefix := string(resource.Projects.Name(resource.Root, id)) + "/"
		return nameColumn + " > " + c.bind(prefix) + " AND " + nameColumn + " < " + c.bind(prefix+"\x7f"), nil
	}, names.test}
}

// OptionalName is Name for a column that may be NULL. FIELD:* asks whether it is set.
func OptionalName(column string) Field {
	return func(c Comparison) (string, error) {
		if c.isPresence() {
			return column + " IS NOT NULL", nil
		}
		return Name(column)(c)
	}
}

// OptionalNameColumn is OptionalName, for rows in memory too. There "" stands for NULL.
func OptionalNameColumn[R any](column string, get func(R) string) Column[R] {
	return Column[R]{OptionalName(column), func(c Comparison) Test[R] {
		matches := NameColumn(column, get).test(c)
		return func(row R) bool { return get(row) != "" && matches(row) }
	}}
}

// Names is an array of resource names that is NULL if empty. FIELD:* asks for any, and FIELD:NAME for one, spelt as for Name.
func Names(column string) Field {
	return func(c Comparison) (string, error) {
		switch name, isFull := fullName(c.Value); {
		case c.Comparator != ":" && c.Comparator != "=":
			return "", errors.New("can only be compared with :, = and !=")
		case c.Value == "*":
			return column + " IS NOT NULL", nil
		case isFull:
			return column + " @> " + c.bind([]string{name}), nil
		}
		c.Comparator = "="
		matches, err := Name("item")(c)
		return column + " IS NOT NULL AND EXISTS (SELECT FROM unnest(" + column + ") item WHERE " + matches + ")", err
	}
}

// fullName returns value as names are stored, if it is a whole name without wildcards.
func fullName(value string) (string, bool) {
	segments := strings.Split(strings.ToLower(value), "/")
	startsAtRoot := slices.ContainsFunc(resource.Collections, func(c *resource.Collection) bool {
		return c.Segment == segments[0] && (c.Parent == nil || c.RootOrProject)
	})
	if len(segments) < 2 || strings.Contains(value, "*") || !startsAtRoot {
		return "", false
	}
	// Ids are in lowercase, and the collections between them in camelCase.
	for i := 2; i < len(segments); i += 2 {
		for _, collection := range resource.Collections {
			if strings.EqualFold(segments[i], collection.Segment) {
				segments[i] = collection.Segment
			}
		}
	}
	return strings.Join(segments, "/"), true
}
