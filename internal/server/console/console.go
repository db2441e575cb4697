// Package console serves the web console, whose source is in console/ at the top of the repository.
// It is a client of the public API, and has no endpoint of its own but its sign-in settings.
package console

import (
	"bytes"
	"crypto/rand"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/vearutop/statigz"
)

// files has the bundle in dist, if it was built before this program.
//
//go:embed files
var files embed.FS

// noncePlaceholder is html.cspNonce in console/vite.config.ts.
const noncePlaceholder = "NONCE"

// contentPolicy takes the nonce of the page's style tags, and the origins that it may call.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-%s'; img-src 'self'; connect-src %s; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// SignIn says how people sign in through OpenID Connect. If it is empty, they paste a token.
type SignIn struct {
	Issuer   string `json:"issuer,omitempty"`
	ClientID string `json:"clientId,omitempty"`
}

// Mount adds /console/ to mux, and leads / there. A client has writeTimeout to read a file.
func Mount(mux *http.ServeMux, signIn SignIn, writeTimeout time.Duration) {
	mount(mux, files, signIn, writeTimeout)
}

func mount(mux *http.ServeMux, files fs.ReadDirFS, signIn SignIn, writeTimeout time.Duration) {
	get := func(path string, serve http.HandlerFunc) {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Cache-Control", "no-store")
			// If this fails, so does the write.
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
			serve(w, r)
		})
	}
	get("/{$}", http.RedirectHandler("/console/", http.StatusFound).ServeHTTP)
	get("/console/", servePage(files, signIn))
	get("/console/assets/{file}", serveAsset(files))
	get("/console/settings.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(signIn) // It fails only if the client has gone.
	})
}

// servePage answers every path with the one page, which then shows the screen that the path names.
func servePage(files fs.FS, signIn SignIn) http.HandlerFunc {
	reachable := "'self'"
	if issuer, err := url.Parse(signIn.Issuer); err == nil && issuer.Host != "" {
		reachable += " " + issuer.Scheme + "://" + issuer.Host
	}
	page, err := fs.ReadFile(files, "files/dist/index.html")
	if err != nil {
		page, _ = fs.ReadFile(files, "files/unbuilt.html") // It is always embedded.
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		nonce := rand.Text()
		w.Header().Set("Content-Security-Policy", fmt.Sprintf(contentPolicy, nonce, reachable))
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write(bytes.ReplaceAll(page, []byte(noncePlaceholder), []byte(nonce)))
	}
}

func serveAsset(files fs.ReadDirFS) http.HandlerFunc {
	// It is made on first use, since it reads every file to make its ETag.
	assets := sync.OnceValue(func() http.Handler {
		return http.StripPrefix("/console", statigz.FileServer(files, statigz.FSPrefix("files/dist")))
	})
	return func(w http.ResponseWriter, r *http.Request) {
		// During an upgrade another replica may have the file, so its absence must not be cached.
		if _, err := fs.Stat(files, "files/dist/assets/"+r.PathValue("file")); err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable") // Each name has its content's hash.
		assets().ServeHTTP(w, r)
	}
}
