package filter

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Comparison is one test of a field. Its comparator is one of = < <= > >= and
// the colon; != arrives as = and is negated afterwards.
type Comparison struct {
	// Key is set for labels.KEY.
	Key, Comparator, Value string
	bind                   Bind
}

// IsOneLabel reports whether a comparison of labels asks for one key with one value.
func (c Comparison) IsOneLabel() bool {
	return c.Key != "" && (c.Comparator == "=" || c.Comparator == ":") && !strings.Contains(c.Value, "*")
}

// isPresence reports whether the comparison is FIELD:*.
func (c Comparison) isPresence() bool { return c.Comparator == ":" && c.Value == "*" }

// Field returns the SQL for a comparison. Its error completes a sentence that starts with the field's name.
type Field func(Comparison) (string, error)

var errEqualityOnly = errors.New("can only be compared with = and !=")

// Text is a string column. A * in the value matches any characters.
func Text(column string) Field {
	like := strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`, `*`, `%`)
	return func(c Comparison) (string, error) {
		switch {
		case c.Comparator != "=":
			return "", errEqualityOnly
		case strings.Contains(c.Value, "*"):
			return column + " LIKE " + c.bind(like.Replace(c.Value)), nil
		}
		return column + " = " + c.bind(c.Value), nil
	}
}

// AnyCase is Text for a column whose values match in any letter case.
func AnyCase(column string) Field {
	lowered := Text("lower(" + column + ")")
	return func(c Comparison) (string, error) {
		c.Value = strings.ToLower(c.Value)
		return lowered(c)
	}
}

// Enum is a column that holds the names of an enum's values. They match in any letter case.
func Enum(column string, enum protoreflect.EnumDescriptor) Field {
	var names []string
	for i := 1; i < enum.Values().Len(); i++ {
		names = append(names, string(enum.Values().Get(i).Name()))
	}
	return func(c Comparison) (string, error) {
		if !slices.Contains(names, strings.ToUpper(c.Value)) {
			return "", fmt.Errorf("is never %s; use one of %s", problem.Quote(c.Value), strings.Join(names, ", "))
		}
		c.Value = strings.ToUpper(c.Value)
		return Text(column)(c)
	}
}

// Bool is a condition that is true or false. NULL counts as false.
func Bool(condition string) Field {
	return func(c Comparison) (string, error) {
		switch {
		case c.Comparator != "=":
			return "", errEqualityOnly
		case strings.EqualFold(c.Value, "true"):
			return condition, nil
		case strings.EqualFold(c.Value, "false"):
			return "(" + condition + ") IS NOT TRUE", nil
		}
		return "", fmt.Errorf("is true or false, never %s", problem.Quote(c.Value))
	}
}

// Time is a timestamptz, compared with RFC 3339 times to the microsecond, as Postgres keeps them.
func Time(column string) Field {
	return func(c Comparison) (string, error) {
		at, err := time.Parse(time.RFC3339, c.Value)
		switch {
		case c.Comparator == ":":
			return "", errors.New("can only be compared with =, !=, <, <=, > and >=")
		case err != nil:
			return "", fmt.Errorf("is a time such as 2030-01-31T09:00:00Z, never %s", problem.Quote(c.Value))
		}
		return column + " " + c.Comparator + " " + c.bind(at.Truncate(time.Microsecond)), nil
	}
}

// OptionalTime is Time for a column that may be NULL. FIELD:* asks whether it is set.
func OptionalTime(column string) Field {
	return func(c Comparison) (string, error) {
		if c.isPresence() {
			return column + " IS NOT NULL", nil
		}
		return Time(column)(c)
	}
}

// Labels is a jsonb column: labels.KEY = VALUE, or labels:KEY and labels.KEY:* for presence.
// labels:* asks for any label at all.
func Labels(column string) Field {
	return func(c Comparison) (string, error) {
		switch {
		case c.Key == "" && c.isPresence():
			return column + " @? '$.*'", nil
		case c.Key == "" && c.Comparator == ":":
			return column + " ? " + c.bind(c.Value), nil
		case c.Key == "":
			return "", errors.New("needs a key, as in labels.env = prod or labels:env")
		case c.IsOneLabel():
			return column + " @> " + c.bind(map[string]string{c.Key: c.Value}), nil // Unlike ->>, it can use an index.
		case c.Comparator == ":":
			c.Comparator = "="
		}
		return Text("(" + column + " ->> " + c.bind(c.Key) + "::text)")(c)
	}
}

// Version is a column of resource.VersionKey. A prefix equals each release that
// it matches, so 1.33.5 is neither below nor above 1.33.
func Version(column string) Field {
	return func(c Comparison) (string, error) {
		switch {
		case c.Comparator == ":":
			return "", errors.New("can only be compared with =, !=, <, <=, > and >=")
		case !resource.IsVersion(c.Value):
			return "", fmt.Errorf("is a version such as 1.33, never %s", problem.Quote(c.Value))
		}
		key := resource.VersionKey(c.Value)
		return fmt.Sprintf("%s[1:%d] %s %s::bigint[]", column, len(key), c.Comparator, c.bind(key)), nil
	}
}
