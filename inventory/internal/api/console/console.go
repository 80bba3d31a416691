// Package console serves the operator's web page. The page is static and holds no
// data: it calls the API like any other client, with the key that it is given.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"strings"
	"time"
)

//go:embed static
var files embed.FS

// policy lets the page load only its own files. With trusted types on and none
// allowed, the browser refuses to parse any string as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Before serves the page at / and its files under /console/, and leaves every other
// request to api. A ServeMux would clean the paths of those, which hold ids.
func Before(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, content := fileFor(r)
		if content == nil {
			api.ServeHTTP(w, r)
			return
		}
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-cache") // so that an upgrade shows at the next load
		header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})
}

// fileFor returns no content if the request is not for one of the files.
func fileFor(r *http.Request) (name string, content []byte) {
	name, ours := strings.CutPrefix(r.URL.Path, "/console/")
	if r.URL.Path == "/" {
		name, ours = "index.html", true
	}
	if ours && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
		content, _ = files.ReadFile("static/" + name) // it fails only if there is no such file
	}
	return name, content
}
