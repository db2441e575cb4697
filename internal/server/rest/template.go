package rest

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// urlPath is a path in pieces. A colon in the last segment always starts a
// verb, so that a GET of clusters/a:reconcile is a wrong method and not a
// strangely named cluster.
type urlPath struct {
	segments []string
	verb     string // with its colon
}

// splitPath splits before it unescapes, so that an id cannot change the route.
func splitPath(escaped string) urlPath {
	path := urlPath{segments: strings.Split(strings.TrimPrefix(escaped, "/"), "/")}
	last := &path.segments[len(path.segments)-1]
	if id, verb, found := strings.Cut(*last, ":"); found {
		*last, path.verb = id, ":"+verb
	}
	for i, segment := range path.segments {
		path.segments[i], _ = url.PathUnescape(segment) // empty if malformed, which matches nothing
	}
	return path
}

// template is a google.api.http path, such as /v1/{name=projects/*}:verb.
type template struct {
	urlPath
	variables []variable
}

// variable gives a field the segments from start up to end.
type variable struct {
	field      string
	start, end int
}

var (
	variableSyntax = regexp.MustCompile(`\{([\w.]+)(?:=([^{}:]+))?\}`)
	plainSyntax    = regexp.MustCompile(`^(/(\*|[\w.-]+))+(:\w+)?$`)
)

// parseTemplate takes the whole syntax but for **.
func parseTemplate(pattern string) (template, error) {
	var parsed template
	plain, rest := "", pattern
	for {
		match := variableSyntax.FindStringSubmatch(rest)
		if match == nil {
			break
		}
		before, after, _ := strings.Cut(rest, match[0])
		plain += before
		start := strings.Count(plain, "/") - 1
		if !strings.HasSuffix(plain, "/") {
			return template{}, fmt.Errorf("in the path %q, %s does not start a segment", pattern, match[0])
		}
		plain, rest = plain+cmp.Or(match[2], "*"), after
		parsed.variables = append(parsed.variables, variable{match[1], start, strings.Count(plain, "/")})
	}
	if plain += rest; !plainSyntax.MatchString(plain) {
		return template{}, fmt.Errorf("the path %q is malformed or not supported", pattern)
	}
	parsed.urlPath = splitPath(plain)
	return parsed, nil
}

func (t template) matches(path urlPath) bool {
	return t.verb == path.verb && slices.EqualFunc(t.segments, path.segments, func(want, got string) bool {
		if want == "*" {
			return got != "" && !strings.Contains(got, "/")
		}
		return want == got
	})
}

func (v variable) valueIn(path urlPath) string {
	return strings.Join(path.segments[v.start:v.end], "/")
}
