package docker

import (
	"context"
	"net/http"
	"time"

	"github.com/moby/moby/client"

	"gopack/internal/host"
)

type beganKey struct{}

// traceOptions adds the library's requests to the task's trace. The library cannot use a transport that is wrapped.
func traceOptions(h *host.Host) []client.Opt {
	return []client.Opt{
		client.WithHTTPRequestHook(func(request *http.Request) error {
			*request = *request.WithContext(context.WithValue(request.Context(), beganKey{}, h.Now()))
			return nil
		}),
		client.WithHTTPResponseHook(func(response *http.Response) {
			if began, ok := response.Request.Context().Value(beganKey{}).(time.Time); ok {
				h.Traced(began, response.Request.Method+" "+response.Request.URL.EscapedPath(), response.StatusCode)
			}
		}),
	}
}
