package httpclient

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"gopack/internal/host/hosttest"
)

// echo answers with the request's target as it was sent, and with its credentials.
var echo = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	user, password, _ := r.BasicAuth()
	fmt.Fprintf(w, "%s %s:%s", r.RequestURI, user, password)
})

// get returns the response's body, or the error's text.
func get(h *hosttest.Host, address string) string {
	h.T.Helper()
	client, err := New(h.Host, Config{Timeout: time.Minute})
	request, requestErr := NewRequest(http.MethodGet, address)
	if err != nil || requestErr != nil {
		h.T.Fatal(err, requestErr)
	}
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestProxyAndNetrcComeFromTheHost(t *testing.T) {
	server := httptest.NewServer(echo)
	defer server.Close()
	h := hosttest.New(t)
	netrc := h.Write("/netrc", "machine 127.0.0.1 login me password word\n")
	// Each row adds a variable. A request to a proxy names the whole URL.
	for _, row := range [][2]string{
		{"OTHER=1", "/x :"}, {"HTTP_PROXY=" + server.URL, server.URL + "/x :"}, {"no_proxy=a, 127.0.0.1", "/x :"}, {"NETRC=" + netrc, "/x me:word"},
	} {
		h.Env = append(h.Env, row[0])
		if got := get(h, server.URL+"/x"); got != row[1] {
			t.Errorf("with %s: got %q, want %q", row[0], got, row[1])
		}
	}
}

func TestAuthoritiesComeFromTheHost(t *testing.T) {
	server := httptest.NewUnstartedServer(echo)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	if got := get(hosttest.New(t), server.URL); !strings.Contains(got, "certificate") {
		t.Errorf("an unknown authority gave %q", got)
	}
	for path, variable := range map[string]string{"/etc/ansible/ca.pem": "OTHER=$/", "/ca": "SSL_CERT_FILE=$/ca", "/certs/ca": "SSL_CERT_DIR=$/certs"} {
		h := hosttest.New(t)
		h.Write(path, certificate)
		h.Env = append(h.Env, strings.Replace(variable, "$", h.Root, 1))
		if got := get(h, server.URL); got != "/ :" {
			t.Errorf("%s: got %q", path, got)
		}
	}
}
