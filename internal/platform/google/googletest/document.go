package googletest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

type document struct {
	ServicePath string              `json:"servicePath"`
	Parameters  map[string]*schema  `json:"parameters"`
	Schemas     map[string]*schema  `json:"schemas"`
	Resources   map[string]resource `json:"resources"`

	methods []*method
}

type resource struct {
	Methods   map[string]*method  `json:"methods"`
	Resources map[string]resource `json:"resources"`
}

type method struct {
	HTTPMethod string             `json:"httpMethod"`
	FlatPath   string             `json:"flatPath"`
	Parameters map[string]*schema `json:"parameters"`
	Request    *schema            `json:"request"`

	route *regexp.Regexp
}

var (
	// variable finds a route's {name} once the route is quoted.
	variable   = regexp.MustCompile(`\\\{\w+\\\}`)
	snakeJoint = regexp.MustCompile(`_[a-z0-9]`)
)

func (d *document) addMethods(resources map[string]resource) {
	for _, r := range resources {
		for _, m := range r.Methods {
			// A colon starts a custom verb, except in a project's id, which is never last.
			route := variable.ReplaceAllString(regexp.QuoteMeta("/"+d.ServicePath+m.FlatPath), `[^/:]+`)
			m.route = regexp.MustCompile("^" + strings.Replace(route, `/projects/[^/:]+/`, `/projects/[^/]+/`, 1) + "$")
			d.methods = append(d.methods, m)
		}
		d.addMethods(r.Resources)
	}
}

func (d *document) checkQuery(m *method, query url.Values) error {
	var errs []error
	for name, values := range query {
		parameter := m.Parameters[name]
		if parameter == nil {
			parameter = d.Parameters[name]
		}
		switch {
		case parameter == nil || parameter.Location != "query":
			errs = append(errs, fmt.Errorf("%s: no such parameter", name))
		case len(values) > 1 && !parameter.Repeated:
			errs = append(errs, fmt.Errorf("%s: given %d times", name, len(values)))
		case parameter.Format == "google-fieldmask" && m.Request != nil:
			for path := range strings.SplitSeq(values[0], ",") {
				errs = append(errs, d.checkMask(m.Request, path))
			}
		default:
			for _, text := range values {
				errs = append(errs, parameter.checkText(name, text))
			}
		}
	}
	for name, parameter := range m.Parameters {
		if parameter.Required && parameter.Location == "query" && !query.Has(name) {
			errs = append(errs, fmt.Errorf("%s: is required", name))
		}
	}
	return errors.Join(errs...)
}

func (d *document) checkMask(s *schema, path string) error {
	for name := range strings.SplitSeq(path, ".") {
		if s = d.resolve(s); s.AdditionalProperties != nil {
			return nil // The rest is a map's key.
		}
		s = s.Properties[snakeJoint.ReplaceAllStringFunc(name, func(joint string) string { return strings.ToUpper(joint[1:]) })]
		switch {
		case s == nil:
			return fmt.Errorf("mask path %q: no such field", path)
		case s.ReadOnly:
			return fmt.Errorf("mask path %q: is read-only", path)
		}
	}
	return nil
}

func (d *document) checkBody(m *method, body []byte) error {
	if len(body) == 0 {
		return nil
	}
	if m.Request == nil {
		return errors.New("body: the method takes none")
	}
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return fmt.Errorf("body: %w", err)
	}
	return d.checkValue("body", m.Request, value)
}
