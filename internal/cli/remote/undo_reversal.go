package remote

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// reversal is the update that takes back an operation's changes, as far as that is possible.
type reversal struct {
	*resource.Type
	current resource.Doc
	// paths are the fields to set back, and earlier has their values.
	paths   []fieldpath.Path
	earlier resource.Doc
	// ofPools are the changes that a blueprint made to pools. Only the blueprint takes them back.
	ofPools []*v1.Change
	// lost has a sentence for each thing that cannot be restored.
	lost []string
}

func newReversal(current resource.Doc, changes []*v1.Change) *reversal {
	t := resource.TypeOf(resource.Name(current.GetName()))
	r := &reversal{Type: t, current: current, earlier: t.New()}
	for _, change := range changes {
		if strings.HasPrefix(change.GetField(), resource.NodePools.Segment+".") {
			r.ofPools = append(r.ofPools, change)
		} else if err := r.add(change); err != nil {
			r.lose(change.GetField(), err.Error())
		}
	}
	return r
}

func (r *reversal) lose(field, why string) {
	r.lost = append(r.lost, "cannot restore "+fieldName(r.current.GetName(), field)+": "+why)
}

// add returns why a change cannot be taken back.
func (r *reversal) add(change *v1.Change) error {
	path, err := fieldpath.Parse(r.Descriptor(), change.GetField())
	if err != nil {
		return err
	}
	from, running := change.GetFrom().GetStringValue(), resource.StringField(statusOf(r.current), "version")
	switch now := path.JSON(r.current); {
	case proto.Equal(now, change.GetFrom()): // The operation failed, or has been undone.
		return nil
	case now == nil && change.GetTo() != nil:
		return errors.New("it has been unset since")
	case !proto.Equal(now, change.GetTo()):
		return fmt.Errorf("it has been changed since, to %s", diffValue(now))
	case path.In(resource.FieldVersion) && resource.CompareVersions(from, running) < 0:
		return fmt.Errorf("it runs %s, and nothing is ever downgraded", running)
	case change.GetFrom() != nil:
		if err := setJSON(r.earlier, path, change.GetFrom()); err != nil {
			return err
		}
	}
	r.paths = append(r.paths, path)
	return nil
}

// setJSON is the inverse of path.JSON.
func setJSON(doc resource.Doc, path fieldpath.Path, value *structpb.Value) error {
	nested := value.AsInterface()
	for _, segment := range slices.Backward(path) {
		if segment.Keyed {
			nested = jsonObject{segment.Key: nested}
		}
		nested = jsonObject{segment.Field.JSONName(): nested}
	}
	data, err := json.Marshal(nested)
	if err != nil {
		return err
	}
	holder := doc.ProtoReflect().New().Interface()
	if err := protojson.Unmarshal(data, holder); err != nil {
		return err
	}
	path.Copy(doc, holder)
	return nil
}

// update returns the resource as it is to be, with the etag that was read, and the mask.
func (r *reversal) update() (resource.Doc, []string) {
	body, mask := proto.CloneOf(r.current), slices.Clone(r.paths)
	fieldpath.Prune(body, resource.OutputOnly)
	for _, path := range r.paths {
		path.Copy(body, r.earlier)
	}
	// A block that the operation added, such as autoscaling, goes with its last field.
	for _, path := range r.paths {
		for block := path[:len(path)-1]; len(block) > 0 && r.canUnset(block, body); block = block[:len(block)-1] {
			block.Clear(body)
			mask = append(mask, block)
		}
	}
	return body, fieldpath.Strings(mask)
}

// canUnset reports whether a block is empty, and not needed to name the kind or to remove something from the platform.
func (r *reversal) canUnset(block fieldpath.Path, body resource.Doc) bool {
	value, _ := block.Get(body)
	isKind := len(block) == 1 && resource.KindOfPath(block) != v1.Kind_KIND_UNSPECIFIED
	return proto.Size(value.Message().Interface()) == 0 && !isKind &&
		!slices.ContainsFunc(r.paths, func(path fieldpath.Path) bool { return block.Covers(path) && removesEntries(path) })
}

// removesEntries reports whether unsetting path removes a map's key or empties a list on the platform.
func removesEntries(path fieldpath.Path) bool {
	return resource.IsSpec(path) && (path.Last().Keyed || path.Last().Field.IsList())
}

// giveUp drops the fields that the server has refused, and reports whether there were any.
func (r *reversal) giveUp(violations []*errdetails.BadRequest_FieldViolation) bool {
	before := len(r.paths)
	for _, violation := range violations {
		field, _, _ := strings.Cut(strings.TrimPrefix(violation.GetField(), r.Field()+"."), "[")
		refused, err := fieldpath.Parse(r.Descriptor(), field)
		r.paths = slices.DeleteFunc(r.paths, func(path fieldpath.Path) bool {
			concerned := err == nil && (refused.Covers(path) || path.Covers(refused))
			if concerned {
				r.lose(path.String(), violation.GetDescription())
			}
			return concerned
		})
	}
	return len(r.paths) < before
}

// notePools compares what a blueprint did to pools with what the plan takes back.
func (r *reversal) notePools(planned []*v1.Change) {
	fields := map[string][]string{}
	for _, change := range r.ofPools {
		if !slices.ContainsFunc(planned, func(back *v1.Change) bool {
			return back.GetField() == change.GetField() && proto.Equal(back.GetTo(), change.GetFrom())
		}) {
			id, field, _ := strings.Cut(strings.TrimPrefix(change.GetField(), resource.NodePools.Segment+"."), ".")
			fields[id] = append(fields[id], fieldName(string(resource.NodePools.Name(resource.Name(r.current.GetName()), id)), field))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(fields)) {
		r.lost = append(r.lost, fmt.Sprintf("cannot restore the pool %s: this leaves its %s unchanged", id, strings.Join(fields[id], ", ")))
	}
}

// warnings says where the result may not be what there was before. An operation records the spec's values, not the platform's.
func (r *reversal) warnings() (warnings []string) {
	var removed, kept []string
	for _, path := range r.paths {
		switch name := fieldName(r.current.GetName(), path.String()); {
		case !resource.IsSpec(path) || path.Has(r.earlier):
		case removesEntries(path) || path.In(resource.FieldAutoscaling):
			removed = append(removed, name)
		default:
			kept = append(kept, name)
		}
	}
	if len(kept) > 0 {
		warnings = append(warnings, "cannot restore "+strings.Join(kept, ", ")+" on the platform: the spec had no earlier value")
	}
	if len(removed) > 0 {
		warnings = append(warnings, "the spec had no earlier value for "+strings.Join(removed, ", ")+", so this removes it, even if the platform had one")
	}
	if body, _ := r.update(); resource.ExpireTime(body) != nil && holdsExpiry(r.current) && !holdsExpiry(body) {
		warnings = append(warnings, "nothing will hold back its expiry of "+timeCell(resource.ExpireTime(body))+" any more, so it will be deleted with its node pools")
	}
	if owner := resource.OwnerOf(r.current); owner != "" {
		warnings = append(warnings, "the files of the owner "+owner+" may set these fields again at their next apply")
	}
	return warnings
}

func holdsExpiry(doc resource.Doc) bool {
	return doc.GetDeletionProtection() || doc.GetManagement().GetMode() == v1.Management_PAUSED
}
