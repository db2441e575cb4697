package telemetry

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThereIsAnExporterOnlyIfTheVariablesAskForOne(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1 "
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for variables, exports := range map[string]bool{
		"":                       false,
		"OTEL_SERVICE_NAME=edge": false,
		endpoint:                 true,
		endpoint + "OTEL_EXPORTER_OTLP_PROTOCOL=grpc": true,
		endpoint + "OTEL_TRACES_EXPORTER=none":        false,
		endpoint + "OTEL_SDK_DISABLED=true":           false,
	} {
		t.Run(variables, func(t *testing.T) {
			for variable := range strings.FieldsSeq(variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			exporter, err := newExporter(t.Context())
			require.NoError(t, err)
			require.Equal(t, exports, exporter != nil)
			if exports {
				assert.NoError(t, exporter.Shutdown(t.Context()))
			}
		})
	}
}
