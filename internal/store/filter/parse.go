// Package filter turns AIP-160 filters into SQL conditions.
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
	if len(text) > MaxLength {
		return "", fmt.Errorf("is %d bytes long, and the limit is %d", len(text), MaxLength)
	}
	if problem.Text(text) != text {
		return "", errors.New("holds a NUL or is not valid UTF-8")
	}
	p := parser{fields: f, bind: bind, rest: strings.TrimSpace(text)}
	if p.rest == "" {
		return "true", nil
	}
	sql, err := p.all(0)
	if err == nil && p.rest != "" {
		err = errors.New("has a ) that closes nothing")
	}
	return sql, err
}

const quoted = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`

var (
	andToken        = token(`AND\b`)
	orToken         = token(`OR\b`)
	notToken        = token(`NOT\b|-`)
	openToken       = token(`\(`)
	closeToken      = token(`\)`)
	fieldToken      = token(`labels\.(?:` + quoted + `)|[\w./-]+`)
	comparatorToken = token(`<=|>=|!=|[=<>:]`)
	valueToken      = token(quoted + `|[^\s()"'=<>!]+`)
	escape          = regexp.MustCompile(`\\(.)`)
)

func token(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)\s*`) }

type parser struct {
	fields Fields
	bind   Bind
	rest   string
}

// take consumes a token and returns it, or "" if the text goes on otherwise.
func (p *parser) take(token *regexp.Regexp) string {
	match := token.FindStringSubmatch(p.rest)
	if match == nil {
		return ""
	}
	p.rest = p.rest[len(match[0]):]
	return match[1]
}

func (p *parser) expected(what string) error {
	if p.rest == "" {
		return fmt.Errorf("ends where %s should follow", what)
	}
	return fmt.Errorf("has %s where %s should be", problem.Quote(p.rest), what)
}

// all parses terms joined by AND or by nothing. OR binds tighter than both.
func (p *parser) all(depth int) (string, error) {
	var sql strings.Builder
	for joint := "(("; ; {
		term, err := p.term(depth)
		if err != nil {
			return "", err
		}
		sql.WriteString(joint + term)
		switch {
		case p.take(orToken) != "":
			joint = " OR "
		case p.take(andToken) != "" || p.rest != "" && p.rest[0] != ')':
			joint = ") AND ("
		default:
			return sql.String() + "))", nil
		}
	}
}

func (p *parser) term(depth int) (string, error) {
	switch {
	case depth > MaxDepth:
		return "", fmt.Errorf("is nested more than %d deep", MaxDepth)
	case p.take(notToken) != "":
		sql, err := p.term(depth + 1)
		return negate(sql), err
	case p.take(openToken) != "":
		sql, err := p.all(depth + 1)
		if err == nil && p.take(closeToken) == "" {
			err = p.expected(")")
		}
		return sql, err
	}
	return p.comparison()
}

func (p *parser) comparison() (string, error) {
	name := p.take(fieldToken)
	if name == "" {
		return "", p.expected("a field")
	}
	c := Comparison{bind: p.bind}
	field, known := p.fields[name]
	if head, key, _ := strings.Cut(name, "."); !known && head == "labels" {
		field, known = p.fields[head]
		c.Key = unquote(key)
	}
	if !known {
		return "", fmt.Errorf("has no field %s; use %s", problem.Quote(name), strings.Join(slices.Sorted(maps.Keys(p.fields)), ", "))
	}
	if c.Comparator = p.take(comparatorToken); c.Comparator == "" {
		return "", p.expected("a comparator such as =")
	}
	value := p.take(valueToken)
	if value == "" {
		return "", p.expected("a value")
	}
	c.Value = unquote(value)

	negated := c.Comparator == "!="
	if negated {
		c.Comparator = "="
	}
	sql, err := field(c)
	switch {
	case err != nil:
		return "", fmt.Errorf("%s %w", problem.Quote(name), err)
	case negated:
		return negate(sql), nil
	}
	return "(" + sql + ")", nil
}

// negate counts NULL as false, so that a filter and its negation split a list in two.
func negate(sql string) string { return "((" + sql + ") IS NOT TRUE)" }

func unquote(text string) string {
	if len(text) < 2 || text[0] != '"' && text[0] != '\'' {
		return text
	}
	return escape.ReplaceAllString(text[1:len(text)-1], "$1")
}
