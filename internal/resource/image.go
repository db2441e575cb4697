package resource

import (
	"regexp"
	"strings"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/problem"
)

// The parts of an image's URL. Each may be empty.
var (
	imageRegions = IDRule{regexp.MustCompile(`^(us|eu|asia)?$`), "us, eu or asia"}
	imageNames   = IDRule{
		regexp.MustCompile(`^([a-z0-9]+((\.|__?|-+|/)[a-z0-9]+)*)?$`),
		"lowercase letters and digits, joined by '/', '.', '_' or '-'",
	}
	imageTags    = IDRule{regexp.MustCompile(`^(\w[\w.-]{0,127})?$`), "at most 128 letters, digits, '_', '.' and '-'"}
	imageDigests = IDRule{regexp.MustCompile(`^(sha256:[0-9a-f]{64})?$`), "sha256: and 64 hex digits"}
)

// ImageURL returns the gcr.io URL of a provider's repository, or of an image in it.
func ImageURL(provider *v1.Provider, in *v1.ResolveImageRequest) (string, error) {
	if provider.GetGcp() == nil {
		return "", problem.New(problem.NotSupported, "%s is not a Google provider, and has no gcr.io repository", provider.GetName())
	}
	var v problem.Violations
	imageRegions.Check(&v, "region", in.GetRegion())
	imageNames.Check(&v, "image", in.GetImage())
	imageTags.Check(&v, "tag", in.GetTag())
	imageDigests.Check(&v, "digest", in.GetDigest())
	if in.GetTag() != "" && in.GetDigest() != "" {
		v.Add("digest", "cannot be given together with tag")
	}
	if in.GetImage() == "" && in.GetTag()+in.GetDigest() != "" {
		v.Add("image", "is required with a tag or a digest")
	}
	// A project in a domain, example.com:shop, has a folder for the domain.
	url := "gcr.io/" + strings.Replace(provider.GetGcp().GetProject(), ":", "/", 1)
	if in.GetRegion() != "" {
		url = in.GetRegion() + "." + url
	}
	for _, part := range [][2]string{{"/", in.GetImage()}, {":", in.GetTag()}, {"@", in.GetDigest()}} {
		if part[1] != "" {
			url += part[0] + part[1]
		}
	}
	return url, v.Err()
}
