package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

// resourceType is what the commands need to know of one of the API's five resources.
type resourceType struct {
	pattern
	command string
	// message names it in the API's services and methods.
	message string
	// sample is a short id for examples, and filter is a filter for them.
	sample, filter string
	header         string
	row            func(proto.Message) []string
}

var (
	providerType = resourceType{
		pattern: pattern{"provider", []string{"providers"}}, command: "providers", message: "Provider",
		sample: "sim-gcp", filter: "labels.env=prod", header: "NAME ACCOUNT PROJECTS CONDITIONS",
		row: rowOf(func(p *v1.Provider) []string {
			account := cmp.Or(p.GetGcp().GetProject(), p.GetOpenstack().GetCloud())
			return []string{p.GetName(), account, strings.Join(p.GetAllowedProjects(), ","), conditionTypes(p.GetStatus().GetConditions())}
		}),
	}
	projectType = resourceType{
		pattern: pattern{"project", []string{"projects"}}, command: "projects", message: "Project",
		sample: "demo", filter: "labels.env=prod", header: "NAME CREATED DESCRIPTION",
		row: rowOf(func(p *v1.Project) []string {
			return []string{p.GetName(), timeCell(p.GetCreateTime()), p.GetDescription()}
		}),
	}
	clusterType = resourceType{
		pattern: pattern{"cluster", []string{"projects", "clusters"}}, command: "clusters", message: "Cluster",
		sample: "web --project demo", filter: "kind=GKE", header: "NAME KIND LOCATION VERSION STATE CONDITIONS",
		row: rowOf(func(c *v1.Cluster) []string {
			return []string{c.GetName(), c.GetKind().String(), c.GetLocation(), c.GetStatus().GetVersion(), stateCell(c), conditionTypes(c.GetStatus().GetConditions())}
		}),
	}
	poolType = resourceType{
		pattern: pattern{"node pool", []string{"projects", "clusters", "nodePools"}}, command: "nodepools", message: "NodePool",
		sample: "web/general --project demo", filter: "state=ACTIVE", header: "NAME NODES VERSION STATE CONDITIONS",
		row: rowOf(func(p *v1.NodePool) []string {
			return []string{p.GetName(), nodesCell(p), p.GetStatus().GetVersion(), stateCell(p), conditionTypes(p.GetStatus().GetConditions())}
		}),
	}
	templateType = resourceType{
		pattern: pattern{"cluster template", []string{"projects", "clusterTemplates"}}, command: "templates", message: "ClusterTemplate",
		sample: "small --project demo", filter: "state=ACTIVE", header: "NAME PROVIDER LOCATION STATE CONDITIONS",
		row: rowOf(func(t *v1.ClusterTemplate) []string {
			return []string{t.GetName(), path.Base(t.GetProvider()), t.GetLocation(), stateCell(t), conditionTypes(t.GetStatus().GetConditions())}
		}),
	}

	// platformTypes stand for something on a platform.
	platformTypes = []resourceType{clusterType, poolType, templateType}
	everyType     = []resourceType{clusterType, poolType, templateType, projectType, providerType}
)

func rowOf[M proto.Message](row func(M) []string) func(proto.Message) []string {
	return func(m proto.Message) []string { return row(m.(M)) }
}

func stateCell(r interface {
	GetState() v1.State
	GetReconciling() bool
}) string {
	if r.GetReconciling() && r.GetState() == v1.State_ACTIVE {
		return "ACTIVE (changing)"
	}
	return r.GetState().String()
}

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

func conditionTypes(conditions []*v1.Condition) string {
	var types []string
	for _, condition := range conditions {
		types = append(types, condition.GetType())
	}
	return strings.Join(types, ",")
}

func timeCell(t *timestamppb.Timestamp) string { return t.AsTime().Format(time.RFC3339) }

// members is a request in the API's JSON.
type members = map[string]any

// invoke calls a method that every type has in the same shape, such as Get in GetCluster.
func (s *session) invoke(ctx context.Context, t resourceType, verb string, request members) (proto.Message, error) {
	service, method := "fleetgate.v1."+t.message+"Service", verb+t.message
	if verb == "List" {
		method += "s"
	}
	found, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(service + "." + method))
	if err != nil {
		return nil, err
	}
	in, err := protoregistry.GlobalTypes.FindMessageByName(found.(protoreflect.MethodDescriptor).Input().FullName())
	if err != nil {
		return nil, err
	}
	out, err := protoregistry.GlobalTypes.FindMessageByName(found.(protoreflect.MethodDescriptor).Output().FullName())
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	message, answer := in.New().Interface(), out.New().Interface()
	if err := protojson.Unmarshal(data, message); err != nil {
		return nil, err
	}
	return answer, s.client.Conn().Invoke(ctx, "/"+service+"/"+method, message, answer)
}

// listAll reads every page of a list. parent is ignored for the types that have none.
func (s *session) listAll(ctx context.Context, t resourceType, parent, filter string) (all []proto.Message, _ error) {
	request := members{"filter": filter, "pageSize": pageSize}
	if t.inProject() {
		request["parent"] = parent
	}
	for request["pageToken"] != "" {
		answer, err := s.invoke(ctx, t, "List", request)
		if err != nil {
			return nil, err
		}
		page := answer.ProtoReflect()
		items := page.Get(page.Descriptor().Fields().ByJSONName(t.collection())).List()
		for i := range items.Len() {
			all = append(all, items.Get(i).Message().Interface())
		}
		request["pageToken"] = answer.(interface{ GetNextPageToken() string }).GetNextPageToken()
	}
	return all, nil
}

const pageSize = 1000

// stored is what every resource has.
type stored interface {
	GetName() string
	GetEtag() string
}

// statusOf returns a resource's status, or nil if its type has none.
func statusOf(m proto.Message) proto.Message {
	field := m.ProtoReflect().Descriptor().Fields().ByName("status")
	if field == nil {
		return nil
	}
	return m.ProtoReflect().Get(field).Message().Interface()
}
