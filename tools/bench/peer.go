//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const peerCollection = "/apis/bench.example.com/v1/namespaces/demo/clusters"

// Like fleetgate, the peer audits writes and not reads.
const auditPolicy = `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [
	{"level": "Metadata", "verbs": ["create", "update", "patch", "delete"], "resources": [{"group": "bench.example.com"}]}]}`

// peerObjects are the paths and bodies that prepare the peer. %s is the schema of a cluster.
var peerObjects = [][2]string{
	{"/api/v1/namespaces", `{"metadata": {"name": "demo"}}`},
	{"/apis/rbac.authorization.k8s.io/v1/namespaces/demo/roles", `{"metadata": {"name": "editor"},
		"rules": [{"apiGroups": ["bench.example.com"], "resources": ["clusters"], "verbs": ["*"]}]}`},
	{"/apis/rbac.authorization.k8s.io/v1/namespaces/demo/rolebindings", `{"metadata": {"name": "editor"},
		"roleRef": {"kind": "Role", "name": "editor"}, "subjects": [{"kind": "User", "name": "user"}]}`},
	{"/apis/apiextensions.k8s.io/v1/customresourcedefinitions", `{"metadata": {"name": "clusters.bench.example.com"},
		"spec": {"group": "bench.example.com", "scope": "Namespaced", "names": {"kind": "Cluster", "plural": "clusters"},
		"versions": [{"name": "v1", "served": true, "storage": true,
			"schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": %s}}}}]}}`},
}

// startPeer runs kube-apiserver on etcd, with clusters as a custom resource and no controller.
func (b *bench) startPeer(ctx context.Context, s *site) (subject, error) {
	addresses, err := freeAddresses(ctx, 3)
	if err != nil {
		return subject{}, err
	}
	etcdURL, raftURL := "http://"+addresses[0], "http://"+addresses[1]
	etcd, err := s.start(ctx, filepath.Join(b.peerDir, "etcd"), "--data-dir", s.path("etcd"),
		"--listen-client-urls", etcdURL, "--advertise-client-urls", etcdURL,
		"--listen-peer-urls", raftURL, "--initial-advertise-peer-urls", raftURL, "--initial-cluster", "default="+raftURL)
	if err != nil {
		return subject{}, err
	}
	tokens := fmt.Sprintf("%s,admin,1,system:masters\n%s,user,2\n", b.secrets.admin, b.secrets.user)
	if err := errors.Join(
		etcd.await(ctx, b.newClient(etcdURL, ""), "/health"),
		os.WriteFile(s.path("tokens.csv"), []byte(tokens), 0o600),
		os.WriteFile(s.path("audit.json"), []byte(auditPolicy), 0o600),
	); err != nil {
		return subject{}, err
	}

	host, port, _ := net.SplitHostPort(addresses[2])
	server, err := s.start(ctx, filepath.Join(b.peerDir, "kube-apiserver"), "--etcd-servers", etcdURL,
		"--bind-address", host, "--secure-port", port, "--advertise-address", host, "--endpoint-reconciler-type", "none",
		"--tls-cert-file", b.secrets.certFile, "--tls-private-key-file", b.secrets.keyFile,
		"--token-auth-file", s.path("tokens.csv"), "--authorization-mode", "RBAC",
		"--audit-policy-file", s.path("audit.json"), "--audit-log-path", s.path("audit.log"),
		"--service-cluster-ip-range", "192.0.2.0/24", "--service-account-issuer", "https://"+addresses[2],
		"--service-account-key-file", b.secrets.keyFile, "--service-account-signing-key-file", b.secrets.keyFile)
	if err != nil {
		return subject{}, err
	}
	admin := b.newClient("https://"+addresses[2], b.secrets.admin)
	if err := preparePeer(ctx, server, admin); err != nil {
		return subject{}, err
	}
	user := admin.as(b.secrets.user)
	if err := server.await(ctx, user, peerCollection); err != nil {
		return subject{}, err
	}
	// For the first seconds of a new custom resource, the peer delays every create on purpose.
	return subject{peerAPI(user), server.pid, etcd.pid}, pause(ctx, 6*time.Second)
}

func preparePeer(ctx context.Context, server *process, admin *client) error {
	var example any
	if err := errors.Join(json.Unmarshal(clusterFile, &example), server.await(ctx, admin, "/readyz")); err != nil {
		return err
	}
	schema, err := json.Marshal(schemaOf("", example))
	if err != nil {
		return err
	}
	for _, object := range peerObjects {
		if err := admin.call(ctx, "POST", object[0], strings.Replace(object[1], "%s", string(schema), 1), nil); err != nil {
			return err
		}
	}
	return nil
}

// schemaOf describes only the example's own fields, which is less work for the peer than all of GKE's.
func schemaOf(key string, value any) map[string]any {
	if strings.HasSuffix(strings.ToLower(key), "labels") {
		return map[string]any{"type": "object", "additionalProperties": schemaOf("", "")}
	}
	switch value := value.(type) {
	case map[string]any:
		properties := map[string]any{}
		for key, inner := range value {
			properties[key] = schemaOf(key, inner)
		}
		return map[string]any{"type": "object", "properties": properties}
	case []any:
		return map[string]any{"type": "array", "items": schemaOf("", value[0])}
	case bool:
		return map[string]any{"type": "boolean"}
	}
	return map[string]any{"type": "string"}
}

func peerAPI(c *client) jsonAPI {
	return jsonAPI{
		client: c, collection: peerCollection,
		dryRun: "&dryRun=All",
		creation: func(id string) (string, string) {
			return "?", `{"apiVersion":"bench.example.com/v1","kind":"Cluster","metadata":{"name":"` + id + `"},"spec":` + cluster + `}`
		},
		patch:     `{"metadata":{"resourceVersion":%q},"spec":{"gke":{"resourceLabels":{"round":%q}}}}`,
		listQuery: fmt.Sprintf("limit=%d&continue", pageSize),
		etagKey:   "resourceVersion", nextKey: "continue",
	}
}

func (b *bench) peerVersions(ctx context.Context) (string, error) {
	server, serverErr := output(ctx, filepath.Join(b.peerDir, "kube-apiserver"), "--version")
	etcd, etcdErr := output(ctx, filepath.Join(b.peerDir, "etcd"), "--version")
	etcd, _, _ = strings.Cut(strings.Replace(etcd, " Version:", "", 1), "\n")
	return strings.TrimSpace(server) + " on " + etcd, errors.Join(serverErr, etcdErr)
}
