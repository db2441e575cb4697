// Package reference serves the OpenAPI document, and a page on which to read and try it.
// Both stay in the program's file until they are asked for.
package reference

import (
	"embed"
	"net/http"
	"strings"
	"sync"
	"time"

	swaggerui "github.com/swaggest/swgui/v5/static"
	"github.com/vearutop/statigz"

	"github.com/fleetgate/fleetgate/api/openapi"
)

// contentPolicy keeps the page, into which people paste tokens, from reaching any other origin.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

//go:embed page
var page embed.FS

// library is made on first use, since it reads every file to make its ETag.
var library = sync.OnceValue(func() http.Handler {
	return http.StripPrefix("/docs/swagger-ui", statigz.FileServer(swaggerui.FS))
})

// Mount adds /openapi.json and /docs to mux. A client has writeTimeout to read a file.
func Mount(mux *http.ServeMux, writeTimeout time.Duration) {
	get := func(path string, serve http.HandlerFunc) {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", contentPolicy)
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Cache-Control", "no-cache") // the next release has other files at the same URLs
			// If this fails, so does the write.
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
			serve(w, r)
		})
	}
	get("/openapi.json", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "openapi.json", time.Time{}, strings.NewReader(openapi.Document))
	})
	get("/docs", pageFile("index.html"))
	get("/docs/{$}", http.RedirectHandler("/docs", http.StatusFound).ServeHTTP)
	get("/docs/docs.css", pageFile("docs.css"))
	get("/docs/docs.js", pageFile("docs.js"))
	get("/docs/swagger-ui/{file}", func(w http.ResponseWriter, r *http.Request) { library().ServeHTTP(w, r) })
}

func pageFile(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, page, "page/"+name) }
}
