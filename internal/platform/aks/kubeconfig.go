package aks

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"

	"go.yaml.in/yaml/v3"

	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// aksServerID is the Entra ID application that every AKS API server takes tokens for.
const aksServerID = "6dae42f8-4368-4678-94ff-3960e28e3630"

// Kubeconfig implements platform.KubeconfigGenerator. A cluster's CA is only in the kubeconfigs that AKS hands out.
func (c *client) Kubeconfig(ctx context.Context, ref platform.Ref, cluster *platform.Observation, admin bool) (*platform.Kubeconfig, error) {
	switch spec := resource.AsCluster(cluster.Spec).GetAks(); {
	case admin && spec.GetDisableLocalAccounts():
		return nil, problem.New(problem.NotSupported, "the cluster has disableLocalAccounts, and so no administrator's key; leave admin unset, and sign in as yourself")
	case admin:
		return c.readKubeconfig(ctx, ref, "listClusterAdminCredential")
	case !spec.GetAadProfile().GetManaged():
		return nil, problem.Invalid("admin", "must be true: without Entra ID (aks.aad_profile.managed), AKS's only kubeconfig holds an administrator's key")
	}
	config, err := c.readKubeconfig(ctx, ref, "listClusterUserCredential")
	if err != nil {
		return nil, err
	}
	return &platform.Kubeconfig{
		Server: config.Server, CA: config.CA,
		Plugin: "kubelogin", Args: []string{"get-token", "--login", "azurecli", "--server-id", aksServerID},
		InstallHint: "Install it with: az aks install-cli",
	}, nil
}

// readKubeconfig keeps only the server and the keys of AKS's file, so that nothing in it can have kubectl run a command.
func (c *client) readKubeconfig(ctx context.Context, ref platform.Ref, action string) (*platform.Kubeconfig, error) {
	var result struct {
		Kubeconfigs []struct {
			Value []byte `json:"value"`
		} `json:"kubeconfigs"`
	}
	err := c.query(ctx, http.MethodPost, c.path(ref)+"/"+action, &result)
	if err != nil {
		return nil, err
	}
	var file struct {
		Clusters []struct{ Cluster map[string]any }
		Users    []struct{ User map[string]any }
	}
	if len(result.Kubeconfigs) == 0 || yaml.Unmarshal(result.Kubeconfigs[0].Value, &file) != nil || len(file.Clusters) == 0 || len(file.Users) == 0 {
		return nil, errMalformed()
	}
	decode := func(from object, name string) []byte {
		data, failed := base64.StdEncoding.DecodeString(at[string](from, name))
		err = errors.Join(err, failed)
		return data
	}
	server, user := file.Clusters[0].Cluster, file.Users[0].User
	config := &platform.Kubeconfig{
		Server: at[string](server, "server"), CA: decode(server, "certificate-authority-data"),
		Certificate: decode(user, "client-certificate-data"), Key: decode(user, "client-key-data"),
	}
	if err != nil || config.Server == "" {
		return nil, errMalformed()
	}
	return config, nil
}
