package client_test

import (
	"context"
	"fmt"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

// The audit log says who made a change, and why.
func ExampleContextWithReason() {
	c, err := client.New(address)
	check(err)
	defer c.Close()

	ctx := client.ContextWithReason(context.Background(), "OPS-7: Zürich + 50% more")
	_, err = c.Projects.CreateProject(ctx, &v1.CreateProjectRequest{ProjectId: "zurich", Project: &v1.Project{}})
	check(err)

	caller, err := c.Callers.GetCaller(ctx, &v1.GetCallerRequest{})
	check(err)
	log, err := c.Events.ListEvents(ctx, &v1.ListEventsRequest{Parent: "projects/zurich"})
	check(err)
	event := log.GetEvents()[0]
	fmt.Println(event.GetActor() == caller.GetPrincipal(), event.GetReason())
	// Output: true OPS-7: Zürich + 50% more
}
