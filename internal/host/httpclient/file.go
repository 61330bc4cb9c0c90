package httpclient

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"
)

// openFile answers a request for a file:// URL.
func openFile(r Request) (*http.Response, error) {
	if r.URL.Host != "" && r.URL.Host != "localhost" {
		return nil, fmt.Errorf("%s names the host %s; a local file is file:///PATH", r.URL.Redacted(), r.URL.Host)
	}
	file, err := os.Open(r.URL.Path)
	if err != nil {
		return nil, explain(err)
	}
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: file, Request: &http.Request{URL: r.URL}}
	if info, err := file.Stat(); err == nil {
		response.Header.Set("Content-Length", strconv.FormatInt(info.Size(), 10))
		response.Header.Set("Last-Modified", info.ModTime().UTC().Format(http.TimeFormat))
		response.Header.Set("Content-Type", MediaType(r.URL.Path, "text/plain"))
	}
	return response, nil
}

// MediaType guesses a file's media type from its name.
func MediaType(file, otherwise string) string {
	kind, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(file)), ";")
	return cmp.Or(kind, otherwise)
}
