package manifest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/manifest"
)

func TestOnlyAnotherToolsFileIsPassedOver(t *testing.T) {
	t.Parallel()
	for text, passed := range map[string]bool{
		"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [projects/demo.yaml]": true,
		"resources: [a.yaml]\nlabels: [{pairs: {a: b}}]":                                                    true,
		"name: plan/apply\non: [push]\njobs: {a: {steps: [{name: Plan, run: fleetgate plan}]}}":             true,
		"stages: [plan]\nplan: {script: !reference [.setup, script]}":                                       true,
		"trigger: [main]\nparameters: [{name: a}]":                                                          true,
		`{"name": "@acme/fleet", "version": "1.0.0", "scripts": {}}`:                                        true,
		"- {op: replace, path: /spec, value: 1}":                                                            true,
		"# name: projects/p/clusters/c":                                                                     true,

		"title: projects/p/clusters/c":                    false,
		"name: project/p\nlables: {}":                     false,
		"name: web\nlabels: {}":                           false,
		"name: general\nnodeCount: 3\nautoscalling: {}":   false,
		"expression: 'true'":                              false,
		"clusters: [{name: projects/p/clusters/c}]":       false,
		"resources: []\n---\nname: projects/p/clusters/c": false,
		"name":         false,
		"resources: [": false,
	} {
		dir := t.TempDir()
		file := filepath.Join(dir, "x.yaml")
		require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "p.yaml"), []byte("name: projects/p"), 0o600))
		files, err := manifest.Read([]string{dir}, nil)
		assert.Equal(t, passed, err == nil, "%s: %v", text, err)
		assert.Equal(t, passed, len(files.PassedOver) == 1, text)
		_, err = manifest.Read([]string{file}, nil)
		assert.Error(t, err, "a file that is named must hold manifests: %s", text)
	}
}
