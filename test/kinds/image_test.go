package kinds_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestResolveImage(t *testing.T) {
	g := start(t)
	digest := "sha256:" + strings.Repeat("ab", 32)
	resolve := "providers/sim-gcp:resolveImage?"
	for query, want := range map[string]string{
		"":                           "gcr.io/sim-project",
		"region=eu":                  "eu.gcr.io/sim-project",
		"image=shop/web":             "gcr.io/sim-project/shop/web",
		"region=us&image=web&tag=v1": "us.gcr.io/sim-project/web:v1",
		"image=web&digest=" + digest: "gcr.io/sim-project/web@" + digest,
	} {
		assert.Equal(t, want, g.Get(resolve+query).OK().Text("url"), query)
	}
	for query, field := range map[string]string{
		"region=example.com":                "region",
		"image=../other":                    "image",
		"tag=v1":                            "image",
		"image=web&tag=a/b":                 "tag",
		"image=web&digest=sha256:ab":        "digest",
		"image=web&tag=v1&digest=" + digest: "digest",
	} {
		assert.Equal(t, []string{field}, g.Get(resolve+query).Fields(), query)
	}

	g.Post("providers?providerId=scoped", `{"gcp": {"project": "example.com:shop", "endpoint": "`+g.Sim.URL+`"}}`).OK()
	assert.Equal(t, "gcr.io/example.com/shop", g.Get("providers/scoped:resolveImage").OK().Text("url"))
	g.Get("providers/sim-openstack:resolveImage").Refused("NOT_SUPPORTED")
	g.Get("providers/none:resolveImage").Refused("NOT_FOUND")
	assert.Empty(t, g.Sim.Requests(nil))
}
