package console

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var bundle = fstest.MapFS{
	"files/dist/index.html":       {Data: []byte(`<meta nonce="NONCE">`)},
	"files/dist/assets/a-1.js":    {Data: []byte("plain")},
	"files/dist/assets/a-1.js.gz": {Data: []byte("packed")},
}

func get(t *testing.T, files fstest.MapFS, signIn SignIn, path, encoding string) *httptest.ResponseRecorder {
	mux := http.NewServeMux()
	mount(mux, files, signIn, time.Minute)
	request, answer := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("Accept-Encoding", encoding)
	mux.ServeHTTP(answer, request)
	return answer
}

func TestEveryPathIsThePageWithANonceOfItsOwn(t *testing.T) {
	for _, path := range []string{"/", "/console"} {
		assert.Equal(t, "/console/", get(t, bundle, SignIn{}, path, "").Header().Get("Location"))
	}
	seen := map[string]bool{}
	for _, path := range []string{"/console/", "/console/index.html", "/console/projects/shop/clusters/web?tab=spec"} {
		page := get(t, bundle, SignIn{}, path, "")
		policy := page.Header().Get("Content-Security-Policy")
		nonce := regexp.MustCompile(`'nonce-(\w+)'`).FindStringSubmatch(policy)[1]
		assert.Equal(t, `<meta nonce="`+nonce+`">`, page.Body.String())
		assert.Equal(t, "no-store", page.Header().Get("Cache-Control"))
		assert.Contains(t, policy, "connect-src 'self';")
		assert.NotContains(t, policy, "unsafe")
		seen[nonce] = true
	}
	assert.Len(t, seen, 3)
}

func TestThePageMayCallTheIssuer(t *testing.T) {
	signIn := SignIn{Issuer: "https://id.example.com:8443/realms/main", ClientID: "console"}
	assert.Contains(t, get(t, bundle, signIn, "/console/", "").Header().Get("Content-Security-Policy"), "connect-src 'self' https://id.example.com:8443;")
	assert.JSONEq(t, `{"issuer": "https://id.example.com:8443/realms/main", "clientId": "console"}`, get(t, bundle, signIn, "/console/settings.json", "").Body.String())
}

func TestAssetsAreCachedOnlyIfTheyExist(t *testing.T) {
	for encoding, body := range map[string]string{"": "plain", "gzip, br": "packed"} {
		asset := get(t, bundle, SignIn{}, "/console/assets/a-1.js", encoding)
		assert.Equal(t, body, asset.Body.String())
		assert.Contains(t, asset.Header().Get("Content-Type"), "javascript")
		assert.Contains(t, asset.Header().Get("Cache-Control"), "immutable")
	}
	missing := get(t, bundle, SignIn{}, "/console/assets/a-0.js", "")
	assert.Equal(t, http.StatusNotFound, missing.Code)
	assert.Equal(t, "no-store", missing.Header().Get("Cache-Control"))
}

func TestWithoutABundleThePageSaysHowToGetOne(t *testing.T) {
	page, err := files.ReadFile("files/unbuilt.html")
	require.NoError(t, err)
	answer := get(t, fstest.MapFS{"files/unbuilt.html": {Data: page}}, SignIn{}, "/console/clusters", "")
	assert.Contains(t, answer.Body.String(), "make build")
}
