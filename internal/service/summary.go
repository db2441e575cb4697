package service

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"
	"time"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

const (
	maxGroups = 1000
	// defaultSummaryTime bounds a summary's cost. Unlike a page, it cannot stop early and still be right.
	defaultSummaryTime = 10 * time.Second
)

func (h *clusters) SummarizeClusters(ctx context.Context, in *v1.SummarizeClustersRequest) (*v1.SummarizeClustersResponse, error) {
	parent, err := h.t.Parent.ParsePattern("parent", in.GetParent())
	if err != nil {
		return nil, err
	}
	access, get := iam.AccessFrom(ctx), h.t.Permission(resource.Get)
	summary := store.Summary{
		// One more than the limit shows whether there are more.
		Page:           store.Page{Parent: parent, Filter: in.GetFilter(), Scopes: access.Scopes(parent), Limit: maxGroups + 1},
		GroupBy:        splitFields(in.GetGroupBy()),
		ScopesAreExact: access.ScopesAreExact(),
		Visible: func(name resource.Name, labels map[string]string) bool {
			return access.Can(get, iam.Target{Name: name, Labels: labels})
		},
	}
	limit := cmp.Or(h.SummaryTime, defaultSummaryTime)
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	groups, err := h.Store.Summarize(bounded, summary)
	switch {
	case err != nil && ctx.Err() == nil && errors.Is(bounded.Err(), context.DeadlineExceeded):
		return nil, problem.New(problem.LimitReached, "a summary may take %s, and this one took longer; ask for one project, or narrow the filter", limit)
	case err != nil:
		return nil, err
	case len(groups) == 0:
		return &v1.SummarizeClustersResponse{}, checkParent(ctx, h.Backend, parent)
	}
	response := &v1.SummarizeClustersResponse{Truncated: len(groups) > maxGroups}
	for _, group := range groups[:min(len(groups), maxGroups)] {
		values := map[string]string{}
		for i, field := range summary.GroupBy {
			values[field] = group.Values[i]
		}
		response.Groups = append(response.Groups, &v1.ClusterGroup{
			Values: values, Clusters: int32(min(group.Clusters, math.MaxInt32)), Nodes: int32(min(group.Nodes, math.MaxInt32)),
		})
	}
	return response, nil
}

// splitFields returns the fields between the commas of text.
func splitFields(text string) (fields []string) {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	for field := range strings.SplitSeq(text, ",") {
		fields = append(fields, strings.TrimSpace(field))
	}
	return fields
}
