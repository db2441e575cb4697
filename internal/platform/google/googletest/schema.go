package googletest

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A schema describes a JSON value or a parameter.
type schema struct {
	Ref                  string             `json:"$ref"`
	Type                 string             `json:"type"`
	Format               string             `json:"format"`
	Enum                 []string           `json:"enum"`
	ReadOnly             bool               `json:"readOnly"`
	Properties           map[string]*schema `json:"properties"`
	AdditionalProperties *schema            `json:"additionalProperties"`
	Items                *schema            `json:"items"`

	Location string `json:"location"`
	Required bool   `json:"required"`
	Repeated bool   `json:"repeated"`
}

func (d *document) resolve(s *schema) *schema { return cmp.Or(d.Schemas[s.Ref], s) }

func (d *document) checkValue(path string, s *schema, value any) error {
	s = d.resolve(s)
	if value == nil || s.Type == "any" {
		return nil
	}
	if got := typeOf(value); got != strings.Replace(s.Type, "integer", "number", 1) {
		return fmt.Errorf("%s: got %s, want %s", path, got, s.Type)
	}
	var errs []error
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			if field := cmp.Or(s.Properties[name], s.AdditionalProperties); field != nil {
				errs = append(errs, d.checkValue(path+"."+name, field, member))
			} else {
				errs = append(errs, fmt.Errorf("%s.%s: no such field", path, name))
			}
		}
	case []any:
		for i, item := range value {
			errs = append(errs, d.checkValue(fmt.Sprintf("%s[%d]", path, i), s.Items, item))
		}
	case float64:
		return s.checkText(path, strconv.FormatFloat(value, 'f', -1, 64))
	case string:
		return s.checkText(path, value)
	}
	return errors.Join(errs...)
}

func typeOf(value any) string {
	switch value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case float64:
		return "number"
	case bool:
		return "boolean"
	default:
		return "string"
	}
}

// checkText checks a scalar as it is spelled in a query.
func (s *schema) checkText(path, text string) error {
	if s.Enum != nil && !slices.Contains(s.Enum, text) {
		return fmt.Errorf("%s: %q is not one of %v", path, text, s.Enum)
	}
	if format := cmp.Or(s.Format, s.Type); !wellFormed(format, text) {
		return fmt.Errorf("%s: %q is no %s", path, text, format)
	}
	return nil
}

var duration = regexp.MustCompile(`^-?\d+(\.\d{1,9})?s$`)

func wellFormed(format, text string) bool {
	var err error
	switch format {
	case "boolean":
		return text == "true" || text == "false"
	case "google-duration":
		return duration.MatchString(text)
	case "google-datetime":
		_, err = time.Parse(time.RFC3339, text)
	case "int32":
		_, err = strconv.ParseInt(text, 10, 32)
	case "uint32":
		_, err = strconv.ParseUint(text, 10, 32)
	case "int64":
		_, err = strconv.ParseInt(text, 10, 64)
	case "byte":
		_, err = base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(text))
	}
	return err == nil
}
