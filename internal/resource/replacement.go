package resource

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/problem"
)

// Replacing is what is particular to a kind when one of its pools takes the place of another. All of it is optional.
type Replacing struct {
	// DisruptionBudgets tells people whether the platform's delete of a pool respects PodDisruptionBudgets.
	DisruptionBudgets string
	// BudgetSwitch is the path of the field that makes it do so.
	BudgetSwitch string
	// Trim removes from an observed pool what the platform added by itself, or would refuse in a create.
	Trim func(observed *v1.NodePool)
	// Dependents maps a field to those whose old values no longer suit once it changes.
	Dependents map[string][]string
	// Adapt makes the new pool fit for a create, or adds why it cannot be.
	Adapt func(v *problem.Violations, s *Successor)
	// ListsMachines reports whether a pool's size is that of a native list, which Sizing.NativeMaxNodes counts.
	ListsMachines func(pool Doc) bool
	// ZonalMinimum is the path of the lower limit per zone, of a pool that is autoscaled by native fields.
	ZonalMinimum string
}

// Successor is the pool that is to take the place of another.
type Successor struct {
	Old, Cluster *Object
	// Inherited is the old pool's spec laid over what was observed, and Asked is only what the request sets.
	Inherited, Asked *v1.NodePool
	// Fields is the new pool.
	Fields *v1.NodePool
	// Size is how many nodes it starts with, and SizeGiven says that the request chose that.
	Size      int32
	SizeGiven bool
	Warnings  []string
}

// Drop unsets those of the new pool's given fields that the request does not set.
func (s *Successor) Drop(fields ...string) {
	for _, text := range fields {
		if path := NodePool.Path(text); !path.Has(s.Asked) {
			path.Clear(s.Fields)
		}
	}
}

// Changes reports whether the request gives a field another value.
func (s *Successor) Changes(field string) bool {
	path := NodePool.Path(field)
	return !proto.Equal(path.JSON(s.Inherited), path.JSON(s.Fields))
}

// Successor returns the pool that old becomes under an update's body and mask, whichever of its fields those change.
func (r *Rules) Successor(v *problem.Violations, old, cluster *Object, body *v1.NodePool, mask Mask) *Successor {
	body = Writable(cmp.Or(body, &v1.NodePool{}))
	if id := body.GetUpstreamId(); id != "" && id != old.UpstreamID() {
		v.Add("upstream_id", "cannot be chosen: the new pool's is its node_pool_id")
	}
	body.UpstreamId = nil
	s := &Successor{Old: old, Cluster: cluster, Inherited: r.inherit(old), Asked: Merge(v, &v1.NodePool{}, body, mask)}
	s.Fields = Merge(v, s.Inherited, body, mask)
	if r.DropStale != nil {
		r.DropStale(s.Fields, s.Asked)
	}
	for field, dependents := range r.Replacing.Dependents {
		if s.Changes(field) {
			s.Drop(dependents...)
		}
	}
	if r.Replacing.Adapt != nil {
		r.Replacing.Adapt(v, s)
	}
	r.size(v, s)
	return s
}

// inherit returns what a pool hands on. That leaves out its finalizers, whose owners know only the old pool.
func (r *Rules) inherit(old *Object) *v1.NodePool {
	trimmed := *old
	trimmed.Observed = r.asSpec(old.Observed)
	if r.Replacing.Trim != nil {
		r.Replacing.Trim(trimmed.Observed.(*v1.NodePool))
	}
	pool := proto.CloneOf(WithSpec(old.Fields, r.Overlay(&trimmed, nil))).(*v1.NodePool)
	pool.UpstreamId, pool.Finalizers, pool.NodeCount = nil, nil, nil
	if running := old.Status.GetVersion(); running != "" && r.Unsupported[FieldVersion] == "" {
		pool.Version = &running
	}
	return pool
}

// size gives the new pool the old one's live size, unless the request chooses another.
func (r *Rules) size(v *problem.Violations, s *Successor) {
	live := s.Old.Status.NodeCount
	switch most := s.Fields.GetAutoscaling().GetMaxNodeCount(); {
	case r.listsMachines(s.Fields):
		s.Size = clampInt32(r.Sizing.NativeMaxNodes(s.Fields, 1))
		s.SizeGiven = int(s.Size) != r.Sizing.NativeMaxNodes(s.Inherited, 1)
	case s.Asked.NodeCount != nil:
		s.Size, s.SizeGiven = s.Asked.GetNodeCount(), true
		if most > 0 && s.Size > most {
			v.Add(FieldNodeCount, "%d is above autoscaling.max_node_count, which is %d", s.Size, most)
		}
	case live == nil:
		v.Add(FieldNodeCount, "is required, since the platform does not say how many nodes %s has", s.Old.Name.ID())
	default:
		s.Size = *live
		zones := r.zonesOfPool(s.Fields, s.Cluster)
		s.Fields.NodeCount = new(clampInt32(ceilDiv(int(s.Size), zones) * zones)) // Every zone gets the same number.
		if limit := r.upperLimit(s.Fields, zones); limit < int(s.Size) {
			v.Add(FieldNodeCount, "is required, since %s has %d nodes and the new pool's limits allow %d", s.Old.Name.ID(), s.Size, limit)
		}
	}
	if s.SizeGiven && live != nil && s.Size < *live {
		s.Warnings = append(s.Warnings, fmt.Sprintf("the new pool starts with %d nodes, and %s has %d", s.Size, s.Old.Name.ID(), *live))
	}
}

func (r *Rules) upperLimit(pool *v1.NodePool, zones int) int {
	if !r.autoscaled(pool) {
		return nodeCount(pool)
	}
	return r.maxNodes(&v1.NodePool{Autoscaling: pool.GetAutoscaling(), Spec: pool.GetSpec()}, zones)
}

func (r *Rules) listsMachines(pool Doc) bool {
	return r.Replacing.ListsMachines != nil && r.Replacing.ListsMachines(pool)
}

func (r *Rules) zonesOfPool(pool Doc, cluster *Object) int {
	return r.zonesOf(cluster.Location, pool, cluster.Fields, cluster.Observed)
}

// Minimum returns the path of an autoscaled pool's lower limit, and how many nodes each unit of that stands for.
// The path is nil if the pool has a fixed size.
func (r *Rules) Minimum(pool Doc, cluster *Object) (path fieldpath.Path, nodesPerUnit int) {
	switch {
	case pool.(*v1.NodePool).GetAutoscaling() != nil:
		return NodePool.Path(FieldAutoscaling + ".min_node_count"), 1
	case r.Replacing.ZonalMinimum != "" && r.autoscaled(pool):
		return NodePool.Path(r.Replacing.ZonalMinimum), r.zonesOfPool(pool, cluster)
	}
	return nil, 0
}

// MinNodes returns the fewest nodes that a pool's spec lets it have.
func (r *Rules) MinNodes(pool Doc, cluster *Object) int {
	if path, nodesPerUnit := r.Minimum(pool, cluster); path != nil {
		minimum, _ := path.Get(pool)
		return int(minimum.Int()) * nodesPerUnit
	}
	if r.listsMachines(pool) {
		return r.Sizing.NativeMaxNodes(pool, 1)
	}
	return nodeCount(pool)
}

// LiveNodes returns how many nodes an observed pool is known to have.
func (r *Rules) LiveNodes(observed Doc) (nodes int32, known bool) {
	pool := observed.(*v1.NodePool)
	if pool.NodeCount == nil && r.CountIsLimits && pool.GetAutoscaling() != nil {
		return pool.GetAutoscaling().GetMinNodeCount(), true // The platform itself keeps it within its limits.
	}
	return pool.GetNodeCount(), pool.NodeCount != nil
}

var (
	numberAfterHyphen = regexp.MustCompile(`^(.+)-(\d{1,6})$`)
	numberAtEnd       = regexp.MustCompile(`^(.+?)(\d{1,3})$`)
)

// NextPoolID returns the first free id that follows old, and that the platform accepts for a pool
// with the given fields: general-2 after general, and general-3 after that.
func (r *Rules) NextPoolID(old string, fields Doc, taken func(id string) bool) string {
	accepts, separator, numbered := r.IDRule(fields).Pattern.MatchString, "-", numberAfterHyphen
	if !accepts("a-a") {
		old, separator, numbered = strings.ReplaceAll(old, "-", ""), "", numberAtEnd
	}
	number := 1
	if match := numbered.FindStringSubmatch(old); match != nil {
		old = match[1]
		number, _ = strconv.Atoi(match[2]) // It has only a few digits.
	}
	for {
		number++
		stem, suffix := old, separator+strconv.Itoa(number)
		for len(stem) > 1 && (!accepts(stem+suffix) || !IDs.Pattern.MatchString(stem+suffix)) {
			stem = stem[:len(stem)-1]
		}
		if !taken(stem + suffix) {
			return stem + suffix
		}
	}
}
