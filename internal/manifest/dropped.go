package manifest

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// onlyNullUnsets are the fields that guard a resource. A deleted line must not lift them.
var onlyNullUnsets = []string{"deletion_protection", "management", "finalizers"}

// dropFields unsets what current's record says that the files set, and the file now leaves out.
// current has only writable fields.
func (o *Owned) dropFields(current resource.Message) {
	unset := fieldpath.NewSet(o.Unset)
	for _, path := range recordedFields(current) {
		if path.Has(o.Resource) {
			continue
		}
		switch path = o.widen(path); {
		case !path.Has(current), unset.Covers(path), resource.Immutable(path.Last().Field), isKind(path):
		case path.IsBlock() && !goesWhole(path) && !isEmpty(path, current): // The file had {}, and the fields in it are someone else's.
		case path.In(onlyNullUnsets...):
			o.notef("%s is no longer in the file, and stays as it is; null unsets it", path.CamelCase())
		case path.In("blueprint.revision"): // Unsetting it would move the cluster to the newest.
			o.notef("blueprint.revision is no longer managed, and stays %v", path.JSON(current).AsInterface())
		default:
			unset.Add(path)
			o.Dropped = append(o.Dropped, path)
		}
	}
	o.Unset = append(o.Unset, o.Dropped...)
	o.Unset = append(o.Unset, o.emptiedBlocks(current)...)
}

// recordedFields reads resource.FieldsAnnotation. Any editor can write that, so what makes no sense in it is skipped.
func recordedFields(current resource.Message) (paths []fieldpath.Path) {
	texts, _ := fieldpath.SplitMask(current.GetAnnotations()[resource.FieldsAnnotation])
	for _, text := range texts {
		path, err := fieldpath.Parse(current.ProtoReflect().Descriptor(), text)
		if err == nil && !resource.IsOwnership(path) && path.Last().Keyed == path.Last().Field.IsMap() {
			paths = append(paths, path)
		}
	}
	return paths
}

// widen returns the block around path that the file has dropped, if it is one that goes whole. Otherwise it returns path.
func (o *Owned) widen(path fieldpath.Path) fieldpath.Path {
	for end := 1; end < len(path); end++ {
		if block := path[:end]; goesWhole(block) && !block.Has(o.Resource) {
			return block
		}
	}
	return path
}

// goesWhole reports whether what would be left of a block makes no sense: an access entry without its
// policies, autoscaling without its maximum, or a revision without its blueprint.
func goesWhole(block fieldpath.Path) bool {
	return block.Last().Keyed || len(block) == 1 && block.In(resource.FieldAutoscaling, "blueprint")
}

// isKind reports whether path is a platform spec or a provider's account, which stay when they are empty.
func isKind(path fieldpath.Path) bool {
	oneof := path.Last().Field.ContainingOneof()
	return len(path) == 1 && oneof != nil && !oneof.IsSynthetic()
}

func isEmpty(block fieldpath.Path, m proto.Message) bool {
	value, _ := block.Get(m)
	return proto.Size(value.Message().Interface()) == 0
}

// emptiedBlocks returns the blocks that the file lacks, and that the dropped fields leave empty.
//
// A block of the spec stays if it loses a list or a map key. Those are to be removed from the
// platform, and the server would take the unsetting of their block as "no longer managed".
func (o *Owned) emptiedBlocks(current resource.Message) (blocks []fieldpath.Path) {
	rest := proto.CloneOf(current)
	var removals []fieldpath.Path
	for _, path := range o.Dropped {
		path.Clear(rest)
		if resource.IsSpec(path) && (path.Last().Keyed || path.Last().Field.IsList()) {
			removals = append(removals, path)
		}
	}
	for _, path := range o.Dropped {
		for block := path[:len(path)-1]; len(block) > 0; block = block[:len(block)-1] {
			if block.Has(o.Resource) || !block.Has(rest) || !isEmpty(block, rest) || isKind(block) || slices.ContainsFunc(removals, block.Covers) {
				break
			}
			block.Clear(rest)
			blocks = append(blocks, block)
		}
	}
	return blocks
}
