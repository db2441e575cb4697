package aks

import (
	"net/url"
	"regexp"
	"strings"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

const groupSyntax = `[\pL\pN_.()-]{0,89}[\pL\pN_()-]`

var (
	groupNames = resource.IDRule{
		Pattern:     regexp.MustCompile(`^` + groupSyntax + `$`),
		Description: "1 to 90 letters, digits, hyphens, underscores, periods and parentheses, not ending with a period",
	}
	clusterIDs = resource.IDRule{
		Pattern:     regexp.MustCompile(`^(` + groupSyntax + `/)?[[:alnum:]]([\w-]{0,61}[[:alnum:]])?$`),
		Description: "NAME or GROUP/NAME, where NAME is 1 to 63 letters, digits, hyphens and underscores, with a letter or digit at each end",
	}
	poolIDs = resource.IDRule{
		Pattern:     regexp.MustCompile(`^[a-z][a-z0-9]{0,11}$`),
		Description: "1 to 12 lowercase letters and digits, starting with a letter; AKS allows no hyphen",
	}
	windowsPoolIDs = resource.IDRule{
		Pattern:     regexp.MustCompile(`^[a-z][a-z0-9]{0,5}$`),
		Description: "1 to 6 lowercase letters and digits, starting with a letter, for a Windows pool",
	}
	locations = resource.IDRule{
		Pattern:     regexp.MustCompile(`^[a-z][a-z0-9]{1,62}$`),
		Description: "an Azure region in lowercase and without spaces, such as westeurope",
	}
)

func poolIDsFor(pool resource.Doc) resource.IDRule {
	if strings.EqualFold(resource.AsPool(pool).GetAks().GetOsType(), "Windows") {
		return windowsPoolIDs
	}
	return poolIDs
}

// checkID checks that either the provider or the id names the resource group.
func checkID(v *problem.Violations, field string, provider *v1.Provider, id string) {
	switch group, hasGroup := provider.GetAzure().GetResourceGroup(), strings.Contains(id, "/"); {
	case group != "" && hasGroup:
		v.Add(field, "%s must be a plain name, since %s is confined to the resource group %s",
			problem.Quote(id), provider.GetName(), problem.Quote(group))
	case group == "" && !hasGroup:
		v.Add(field, "is required as GROUP/NAME, since %s has no resource_group", provider.GetName())
	}
}

// splitID returns a cluster's resource group and its name in that group.
func splitID(account *v1.AzureAccount, id string) (group, name string) {
	if group, name, found := strings.Cut(id, "/"); found {
		return group, name
	}
	return account.GetResourceGroup(), id
}

// canonicalID is the same for every spelling of a cluster's name, through any provider.
func canonicalID(provider *v1.Provider, id string) string {
	group, name := splitID(provider.GetAzure(), id)
	return strings.ToLower(group + "/" + name)
}

// scopePath returns the path of AKS in a resource group, or in the whole subscription for "".
func (c *client) scopePath(group string) string {
	path := "/subscriptions/" + c.account.GetSubscriptionId()
	if group != "" {
		path += "/resourceGroups/" + url.PathEscape(group)
	}
	return path + "/providers/Microsoft.ContainerService"
}

// path returns where a cluster or a pool is.
func (c *client) path(ref platform.Ref) string {
	if ref.Cluster != nil {
		return c.path(*ref.Cluster) + "/agentPools/" + url.PathEscape(ref.ID)
	}
	group, name := splitID(c.account, ref.ID)
	return c.scopePath(group) + "/managedClusters/" + url.PathEscape(name)
}

var clusterResourceID = regexp.MustCompile(`(?i)^/subscriptions/[^/]+/resourceGroups/([^/]+)/providers/[^/]+/managedClusters/([^/]+)$`)

// upstreamID returns the id that a listed cluster has through this provider.
func (c *client) upstreamID(resourceID string) (id string, ok bool) {
	switch parts := clusterResourceID.FindStringSubmatch(resourceID); {
	case parts == nil:
		return "", false
	case c.account.GetResourceGroup() != "":
		return parts[2], true
	default:
		return parts[1] + "/" + parts[2], true
	}
}
