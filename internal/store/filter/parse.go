// Package filter turns AIP-160 filters into SQL conditions, or into tests of rows in memory.
//
// It has its own parser because a bare value here is always text: a general one
// reads 1.30 as the number 1.3, and europe-west1 or cost-center as a negation.
package filter

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetgate/fleetgate/internal/problem"
)

// Limits of one filter.
const (
	MaxLength = 4096
	MaxDepth  = 16
)

// Bind returns the SQL placeholder for a value.
type Bind func(value any) string

// Fields are what a list can be filtered by.
type Fields map[string]Field

// SQL returns the condition that text stands for. No part of text is in it:
// every value goes through bind.
func (f Fields) SQL(text string, bind Bind) (string, error) {
	p := parser[string]{
		fields: map[string]func(Comparison) (string, error){},
		// NULL counts as false, so that a filter and its negation split a list in two.
		not: func(sql string) string { return "((" + sql + ") IS NOT TRUE)" },
		or:  func(terms []string) string { return "(" + strings.Join(terms, " OR ") + ")" },
		and: func(terms []string) string { return "(" + strings.Join(terms, " AND ") + ")" },
	}
	for name, field := range f {
		p.fields[name] = func(c Comparison) (string, error) {
			c.bind = bind
			sql, err := field(c)
			return "(" + sql + ")", err
		}
	}
	return p.parse(text, "true")
}

const quoted = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`

var (
	andToken        = token(`AND\b`)
	orToken         = token(`OR\b`)
	notToken        = token(`NOT\b|-`)
	openToken       = token(`\(`)
	closeToken      = token(`\)`)
	fieldToken      = token(`(?:\w+\.)?labels\.(?:` + quoted + `)|[\w./-]+`)
	comparatorToken = token(`<=|>=|!=|[=<>:]`)
	valueToken      = token(quoted + `|[^\s()"'=<>!]+`)
	wordStart       = regexp.MustCompile(`[a-z][A-Z]`)
	escape          = regexp.MustCompile(`\\(.)`)
)

func token(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)\s*`) }

// parser builds a T, which is SQL or a test, out of what it reads.
type parser[T any] struct {
	fields  map[string]func(Comparison) (T, error)
	not     func(T) T
	and, or func([]T) T
	rest    string
}

func (p *parser[T]) parse(text string, ifEmpty T) (none T, _ error) {
	if len(text) > MaxLength {
		return none, fmt.Errorf("is %d bytes long, and the limit is %d", len(text), MaxLength)
	}
	if problem.Text(text) != text {
		return none, errors.New("holds a NUL or is not valid UTF-8")
	}
	if p.rest = strings.TrimSpace(text); p.rest == "" {
		return ifEmpty, nil
	}
	built, err := p.all(0)
	if err == nil && p.rest != "" {
		err = errors.New("has a ) that closes nothing")
	}
	return built, err
}

// take consumes a token and returns it, or "" if the text goes on otherwise.
func (p *parser[T]) take(token *regexp.Regexp) string {
	match := token.FindStringSubmatch(p.rest)
	if match == nil {
		return ""
	}
	p.rest = p.rest[len(match[0]):]
	return match[1]
}

func (p *parser[T]) expected(what string) error {
	if p.rest == "" {
		return fmt.Errorf("ends where %s should follow", what)
	}
	return fmt.Errorf("has %s where %s should be", problem.Quote(p.rest), what)
}

// all parses terms joined by AND or by nothing. OR binds tighter than both.
func (p *parser[T]) all(depth int) (none T, _ error) {
	var each, either []T
	for {
		term, err := p.term(depth)
		if err != nil {
			return none, err
		}
		if either = append(either, term); p.take(orToken) != "" {
			continue
		}
		each, either = append(each, p.or(either)), nil
		if p.take(andToken) == "" && (p.rest == "" || p.rest[0] == ')') {
			return p.and(each), nil
		}
	}
}

func (p *parser[T]) term(depth int) (none T, _ error) {
	switch {
	case depth > MaxDepth:
		return none, fmt.Errorf("is nested more than %d deep", MaxDepth)
	case p.take(notToken) != "":
		built, err := p.term(depth + 1)
		return p.not(built), err
	case p.take(openToken) != "":
		built, err := p.all(depth + 1)
		if err == nil && p.take(closeToken) == "" {
			err = p.expected(")")
		}
		return built, err
	}
	return p.comparison()
}

func (p *parser[T]) comparison() (none T, _ error) {
	name := p.take(fieldToken)
	if name == "" {
		return none, p.expected("a field")
	}
	var c Comparison
	field, known := Lookup(p.fields, name)
	if owner, key, hasKey := strings.Cut(name, "labels."); !known && hasKey {
		field, known = p.fields[owner+"labels"]
		c.Key = unquote(key)
	}
	if !known {
		return none, fmt.Errorf("has no field %s; use %s", problem.Quote(name), strings.Join(slices.Sorted(maps.Keys(p.fields)), ", "))
	}
	if c.Comparator = p.take(comparatorToken); c.Comparator == "" {
		return none, p.expected("a comparator such as =")
	}
	value := p.take(valueToken)
	if value == "" {
		return none, p.expected("a value")
	}
	c.Value = unquote(value)

	negated := c.Comparator == "!="
	if negated {
		c.Comparator = "="
	}
	built, err := field(c)
	switch {
	case err != nil:
		return none, fmt.Errorf("%s %w", problem.Quote(name), err)
	case negated:
		return p.not(built), nil
	}
	return built, nil
}

// Lookup returns what fields has for a name, which may be spelt as in JSON: createTime for create_time.
func Lookup[V any](fields map[string]V, name string) (V, bool) {
	field, known := fields[wordStart.ReplaceAllStringFunc(name, func(s string) string { return s[:1] + "_" + strings.ToLower(s[1:]) })]
	return field, known
}

// LabelKey returns the key in labels.KEY, which may be in quotes.
func LabelKey(name string) (string, bool) {
	key, isLabel := strings.CutPrefix(name, "labels.")
	return unquote(key), isLabel && key != "" && strings.TrimSpace(fieldToken.FindString(name)) == name && problem.Text(name) == name
}

func unquote(text string) string {
	if len(text) < 2 || text[0] != '"' && text[0] != '\'' {
		return text
	}
	return escape.ReplaceAllString(text[1:len(text)-1], "$1")
}
