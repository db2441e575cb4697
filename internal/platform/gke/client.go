package gke

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"

	container "google.golang.org/api/container/v1beta1"
	"google.golang.org/api/googleapi"
	"google.golang.org/grpc/codes"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/platform/google"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

type client struct {
	session *google.Session
	api     *container.ProjectsLocationsService
}

var (
	_ platform.Canceller = (*client)(nil)
	_ platform.Lister    = (*client)(nil)
	_ platform.Versioner = (*client)(nil)
)

// name returns the full upstream name of a cluster or a pool.
func (c *client) name(ref platform.Ref) string {
	if ref.Cluster != nil {
		return c.parent(ref) + "/nodePools/" + ref.ID
	}
	return c.parent(ref) + "/clusters/" + ref.ID
}

func (c *client) parent(ref platform.Ref) string {
	if ref.Cluster != nil {
		return c.name(*ref.Cluster)
	}
	return c.session.Location(ref.Location)
}

// get reads by hand what the official client has no fitting call for.
func (c *client) get(ctx context.Context, service, path string, read func(*json.Decoder) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.session.URL(service)+path, nil)
	if err != nil {
		return err
	}
	response, err := c.session.HTTP.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := googleapi.CheckResponse(response); err != nil {
		return err
	}
	return read(json.NewDecoder(response.Body))
}

// Versions implements platform.Versioner.
func (c *client) Versions(ctx context.Context, _ v1.Kind, location string) (*v1.QueryVersionsResponse, error) {
	var v problem.Violations
	if locations.Check(&v, "location", location); len(v) > 0 {
		return nil, &platform.Error{Class: platform.Refused, Code: codes.InvalidArgument, Message: v.Err().Error()}
	}
	config, err := c.api.GetServerConfig(c.session.Location(location)).Context(ctx).Do()
	if err != nil {
		return nil, classify(err)
	}
	offer := &v1.QueryVersionsResponse{
		DefaultVersion:   config.DefaultClusterVersion,
		Versions:         config.ValidMasterVersions,
		NodePoolVersions: config.ValidNodeVersions,
	}
	// A release may be on offer in a channel alone.
	for _, channel := range config.Channels {
		offer.Versions = append(offer.Versions, channel.ValidVersions...)
		offer.NodePoolVersions = append(offer.NodePoolVersions, channel.ValidVersions...)
		offer.Channels = append(offer.Channels, &v1.QueryVersionsResponse_Channel{
			Channel:        channel.Channel,
			DefaultVersion: channel.DefaultVersion,
			Versions:       newestFirst(channel.ValidVersions),
		})
	}
	offer.Versions, offer.NodePoolVersions = newestFirst(offer.Versions), newestFirst(offer.NodePoolVersions)
	return offer, nil
}

func newestFirst(versions []string) []string {
	resource.SortVersions(versions)
	return slices.Compact(versions)
}

// GKE gives one code to failures that need different handling, and often only
// the message tells them apart.
var messageClasses = []struct {
	code    codes.Code
	message *regexp.Regexp
	class   platform.Class
}{
	{codes.FailedPrecondition, regexp.MustCompile(`(?i)incompatible operation|operation-\d+\S* is currently|try again once it is done`), platform.Busy},
	{codes.FailedPrecondition, regexp.MustCompile(`(?i)fingerprint|resource[ _]?version`), platform.Stale},
	{codes.PermissionDenied, regexp.MustCompile(`(?i)insufficient (\w+ )?quota`), platform.Refused},
}

func classify(err error) *platform.Error {
	classified := google.Classify(err)
	for _, rule := range messageClasses {
		if classified.Code == rule.code && rule.message.MatchString(classified.Message) {
			classified.Class = rule.class
			break
		}
	}
	return classified
}
