package blueprint

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// maxRenderedBytes limits the text that all the expressions of one rendering give.
const maxRenderedBytes = 1 << 20

// Render returns the cluster that a revision gives for some parameters and an id.
// The violations' fields start with `parameters`.
func Render(revision *v1.BlueprintRevision, chosen map[string]*structpb.Value, id string) (*v1.Cluster, problem.Violations) {
	var v problem.Violations
	variables := parameters(revision.GetParameters()).bind(&v, chosen)
	if len(v) > 0 {
		return nil, v
	}
	variables[varID], variables[varNull] = id, types.NullValue
	cluster, failures := (&renderer{variables: variables}).cluster(revision.GetParameters(), revision.GetCluster())
	for _, failure := range failures {
		v.Add("parameters", "with these values, the blueprint's %s fails: %s", failure.Field, failure.Description)
	}
	return cluster, v
}

// typeCheck returns what is wrong with a blueprint's cluster, whatever the parameters' values.
// It also returns the cluster without its expressions.
func typeCheck(ps parameters, template *structpb.Struct) (*v1.Cluster, problem.Violations) {
	return new(renderer).cluster(ps, template)
}

// renderer walks a blueprint's JSON beside the cluster's descriptor. It copies the structure, and
// replaces only strings, each by one scalar. Its methods return nil for what is to be left out.
type renderer struct {
	*compiler
	// variables is nil for a type check, which evaluates nothing.
	variables  map[string]any
	violations problem.Violations

	// What the walk has used of its limits.
	expressions, bytes int
	cost               uint64
	stopped            bool
}

func (r *renderer) cluster(ps parameters, template *structpb.Struct) (*v1.Cluster, problem.Violations) {
	const at = "cluster"
	var err error
	if r.compiler, err = newCompiler(ps); err != nil {
		return nil, problem.Violations{{Field: "parameters", Description: err.Error()}}
	}
	cluster := &v1.Cluster{}
	if object := r.message(at, resource.Cluster.Descriptor(), structpb.NewStructValue(template)); len(r.violations) == 0 {
		r.note(at, decode(object.GetStructValue(), cluster))
	}
	resource.ClearOwnership(cluster)
	return resource.Writable(cluster), r.violations
}

// note records err, if there is one, as a violation at a position.
func (r *renderer) note(at string, err error) {
	if err != nil {
		r.violations.Add(at, "%v", err)
	}
}

func (r *renderer) message(at string, message protoreflect.MessageDescriptor, value *structpb.Value) *structpb.Value {
	return r.object(at, value, func(at, key string, value *structpb.Value) *structpb.Value {
		field, err := settableField(message, key)
		switch {
		case err != nil:
			r.note(at, err)
			return nil
		case field.IsMap():
			return r.object(at, value, func(at, _ string, entry *structpb.Value) *structpb.Value {
				return r.single(at, field.MapValue(), entry)
			})
		case field.IsList():
			return r.list(at, field, value)
		}
		return r.single(at, field, value)
	})
}

// object renders each member of a message or a map.
func (r *renderer) object(at string, value *structpb.Value, render func(at, key string, value *structpb.Value) *structpb.Value) *structpb.Value {
	object, ok := value.GetKind().(*structpb.Value_StructValue)
	if !ok {
		r.expected(at, "an object", value)
		return nil
	}
	members, rendered := object.StructValue.GetFields(), values{}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		at := at + "." + fieldpath.QuoteKey(strings.ToValidUTF8(key[:min(len(key), 320)], ""))
		if strings.Contains(key, "${") {
			r.note(at, errors.New("a key cannot hold an expression"))
		} else if member := render(at, key, members[key]); member != nil {
			rendered[key] = member
		}
	}
	return structpb.NewStructValue(&structpb.Struct{Fields: rendered})
}

func (r *renderer) list(at string, field protoreflect.FieldDescriptor, value *structpb.Value) *structpb.Value {
	list, ok := value.GetKind().(*structpb.Value_ListValue)
	if !ok {
		r.expected(at, "a list", value)
		return nil
	}
	rendered := &structpb.ListValue{}
	for i, item := range list.ListValue.GetValues() {
		if item = r.single(fmt.Sprintf("%s[%d]", at, i), field, item); item != nil {
			rendered.Values = append(rendered.Values, item)
		}
	}
	return structpb.NewListValue(rendered)
}

// expected notes that a value lacks the structure that its field has.
func (r *renderer) expected(at, structure string, value *structpb.Value) {
	switch {
	case strings.Contains(value.GetStringValue(), "${"):
		r.violations.Add(at, "must be %s, which an expression cannot give; write it out, with expressions in its values", structure)
	case given(value):
		r.violations.Add(at, "%s must be %s", show(value), structure)
	}
}

// single renders a field's only value, an item of its list, or the value of an entry in its map.
func (r *renderer) single(at string, field protoreflect.FieldDescriptor, value *structpb.Value) *structpb.Value {
	if r.stopped || r.violations.Full() {
		return nil
	}
	if isObject(field) {
		return r.message(at, field.Message(), value)
	}
	var err error
	if text := value.GetStringValue(); strings.Contains(text, "${") {
		value, err = r.substitute(field, text)
	}
	if err == nil && given(value) {
		if value, err = fit(field, value); err == nil {
			return value
		}
	}
	r.note(at, err)
	return nil
}

// substitute replaces the expressions in a string. A type check gets no value.
func (r *renderer) substitute(field protoreflect.FieldDescriptor, text string) (*structpb.Value, error) {
	pieces, err := split(text)
	switch {
	case err != nil:
		return nil, err
	case len(pieces) == 1 && pieces[0].expression:
		return r.evaluate(pieces[0], true, func(t *cel.Type) error { return checkType(field, t) })
	}
	var joined strings.Builder
	for _, p := range pieces {
		if !p.expression {
			joined.WriteString(p.text)
			continue
		}
		value, err := r.evaluate(p, false, checkPrintable)
		if err != nil {
			return nil, err
		}
		if number, ok := value.AsInterface().(float64); ok {
			joined.WriteString(strconv.FormatFloat(number, 'f', -1, 64))
		} else {
			fmt.Fprint(&joined, value.AsInterface())
		}
	}
	if r.variables == nil {
		return nil, checkType(field, cel.StringType)
	}
	return structpb.NewStringValue(joined.String()), nil
}

func checkPrintable(t *cel.Type) error {
	if !slices.Contains([]types.Kind{types.StringKind, types.IntKind, types.UintKind, types.DoubleKind, types.BoolKind, types.DynKind}, t.Kind()) {
		return errNotScalar(t.String())
	}
	return nil
}

// evaluate checks the types that an expression may give, and returns its value unless this is a type check.
func (r *renderer) evaluate(p piece, mayBeNull bool, check func(*cel.Type) error) (value *structpb.Value, _ error) {
	e, err := r.compile(p)
	if err != nil {
		return nil, err
	}
	for _, t := range e.results {
		if err := check(t); err != nil {
			return nil, err
		}
	}
	cost, null := e.estimate, e.nullable
	if r.variables != nil {
		if value, cost, err = e.evaluate(r.variables); err != nil {
			r.stopped = true // It may have failed for its cost.
			return nil, fmt.Errorf("at column %d: %w", p.column, err)
		}
		null = !given(value)
	}
	if null && !mayBeNull {
		return nil, fmt.Errorf("at column %d: only an expression that is the whole string may be null", p.column)
	}
	return value, r.spend(cost, len(value.GetStringValue()))
}

// spend counts one expression against the limits. Past one of them, the walk does no more work.
func (r *renderer) spend(cost uint64, bytes int) (err error) {
	r.expressions, r.cost, r.bytes = r.expressions+1, r.cost+cost, r.bytes+bytes
	switch {
	case r.expressions > maxExpressions:
		err = errTooManyExpressions
	case r.cost > maxRenderingCost:
		err = fmt.Errorf("a blueprint's expressions together may cost %d to evaluate", maxRenderingCost)
	case r.bytes > maxRenderedBytes:
		err = fmt.Errorf("a blueprint's expressions together may give %d bytes (1 MiB) of text", maxRenderedBytes)
	}
	r.stopped = err != nil
	return err
}
