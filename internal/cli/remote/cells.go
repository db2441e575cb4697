package remote

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func stateCell(r interface {
	GetState() v1.State
	GetReconciling() bool
}) string {
	if r.GetReconciling() && r.GetState() == v1.State_ACTIVE {
		return "ACTIVE (changing)"
	}
	return r.GetState().String()
}

func modeCell(doc resource.Doc) string { return doc.GetManagement().GetMode().String() }

func nodesCell(p *v1.NodePool) string {
	cell := "?"
	if status := p.GetStatus(); status != nil && status.NodeCount != nil {
		cell = strconv.Itoa(int(status.GetNodeCount()))
	}
	if bounds := p.GetAutoscaling(); bounds != nil {
		cell += fmt.Sprintf(" (%d-%d)", bounds.GetMinNodeCount(), bounds.GetMaxNodeCount())
	}
	return cell
}

// usageCells spells what is in use, and its limit if there is one, as in 3/5.
func usageCells(usage *v1.Usage, quota *v1.Quota) (clusters, nodes string) {
	clusters, nodes = strconv.Itoa(int(usage.GetClusters())), strconv.Itoa(int(usage.GetNodes()))
	if quota != nil && quota.MaxClusters != nil {
		clusters += fmt.Sprintf("/%d", quota.GetMaxClusters())
	}
	if quota != nil && quota.MaxNodes != nil {
		nodes += fmt.Sprintf("/%d", quota.GetMaxNodes())
	}
	return clusters, nodes
}

func conditionTypes(conditions []*v1.Condition) string {
	var types []string
	for _, condition := range conditions {
		types = append(types, condition.GetType())
	}
	return strings.Join(types, ",")
}

// accountOf returns the first field of a provider's account, which on every cloud is the one that names it.
func accountOf(p *v1.Provider) string {
	m := p.ProtoReflect()
	cloud := m.WhichOneof(m.Descriptor().Oneofs().ByName("account"))
	if cloud == nil {
		return ""
	}
	return m.Get(cloud).Message().Get(cloud.Message().Fields().Get(0)).String()
}

func timeCell(t *timestamppb.Timestamp) string { return t.AsTime().Format(time.RFC3339) }

// timeAndAge spells a time in the past, as in "2030-01-31T09:00:00Z, 2h5m ago". It returns "" for nil.
func timeAndAge(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return timeCell(t) + ", " + roughly(time.Since(t.AsTime())) + " ago"
}
