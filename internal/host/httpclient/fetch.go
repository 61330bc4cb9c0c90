package httpclient

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"gopack/internal/host"
)

// Fetch starts a download with Ansible's defaults, for a module that takes a URL but has few options for it.
// Any answer but 200 is an error. The caller closes the body.
func Fetch(h *host.Host, address string, validateCerts bool) (io.ReadCloser, error) {
	request, err := NewRequest(http.MethodGet, address)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "ansible-httpget")
	client, err := New(h, Config{Timeout: 10 * time.Second, Redirects: "urllib2", SkipVerify: !validateCerts})
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	return response.Body, nil
}
