// Package lxdtest is an LXD server for quick tests. It keeps objects of any kind in memory, by path and with no projects.
package lxdtest

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/canonical/lxd/shared"
	"github.com/canonical/lxd/shared/api"

	"gopack/internal/host/hosttest"
)

// Password is the server's trust password.
const Password = "open sesame"

// Object is a JSON object.
type Object = map[string]any

// Server listens on a socket, where it trusts everyone, and on HTTPS, where it trusts the clients in its trust store.
// It has no lock, so requests that change it must come one at a time.
type Server struct {
	*httptest.Server
	Fingerprint string
	Extensions  []string
	// Objects holds everything by its path below /1.0, such as "profiles/web".
	Objects map[string]Object
	// Routes replaces the usual answer to a request such as "GET profiles/web". Serve gives the usual answer.
	Routes map[string]http.HandlerFunc
	// Changes lists the requests other than GET, as in "PUT profiles/web?project=p".
	Changes []string
}

// New starts a server, and makes it the host's local one.
func New(h *hosttest.Host, extensions ...string) *Server {
	s := &Server{Extensions: extensions, Objects: map[string]Object{"projects/default": {"name": "default"}}, Routes: map[string]http.HandlerFunc{}}
	handler := http.StripPrefix("/1.0", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path = strings.TrimPrefix(r.URL.Path, "/"); r.Method != http.MethodGet {
			s.Changes = append(s.Changes, r.Method+" "+r.URL.RequestURI())
		}
		if route := s.Routes[r.Method+" "+r.URL.Path]; route != nil {
			route(w, r)
		} else {
			s.Serve(w, r)
		}
	}))
	s.Server = httptest.NewUnstartedServer(handler)
	s.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	s.StartTLS()
	s.Fingerprint = shared.CertFingerprint(s.Certificate())
	h.T.Cleanup(s.Close)

	// A socket's path is limited in length, and that of T.TempDir holds the test's name.
	dir, err := os.MkdirTemp("", "lxd")
	if err != nil {
		h.T.Fatal(err)
	}
	h.T.Cleanup(func() { _ = os.RemoveAll(dir) })
	listener, err := net.Listen("unix", dir+"/socket")
	if err != nil {
		h.T.Fatal(err)
	}
	go func() { _ = s.Config.Serve(listener) }()
	h.T.Cleanup(func() { _ = listener.Close() })
	h.Env = append(h.Env, "LXD_SOCKET="+dir+"/socket")
	return s
}

// Answer returns a route that succeeds with this JSON. Its kind is "sync", or "async" for an operation.
func Answer(kind, metadata string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { respond(w, kind, json.RawMessage(metadata)) }
}

// Refuse returns a route that fails.
func Refuse(status int, reason string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(Object{"type": "error", "error": reason})
	}
}

func respond(w http.ResponseWriter, kind string, metadata any) {
	_ = json.NewEncoder(w).Encode(Object{"type": kind, "metadata": metadata})
}

// List returns the members of a collection, such as "certificates".
func (s *Server) List(collection string) (members []Object) {
	for _, key := range slices.Sorted(maps.Keys(s.Objects)) {
		if path.Dir(key) == collection {
			members = append(members, s.Objects[key])
		}
	}
	return members
}

// Serve gives the usual answer to a request.
func (s *Server) Serve(w http.ResponseWriter, r *http.Request) {
	var body Object
	_ = json.NewDecoder(r.Body).Decode(&body)
	key, client := r.URL.Path, ""
	if r.TLS != nil && len(r.TLS.PeerCertificates) > 0 {
		client = shared.CertFingerprint(r.TLS.PeerCertificates[0])
	}
	trusted := r.TLS == nil || s.Objects["certificates/"+client] != nil
	object, instance := s.Objects[key], s.Objects[strings.TrimSuffix(key, "/state")]
	etag := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, object)))
	var result any
	switch request, isCollection := r.Method+" "+key, r.FormValue("recursion") != ""; {
	case key == "":
		auth := map[bool]string{true: "trusted", false: "untrusted"}[trusted]
		result = Object{"auth": auth, "api_extensions": s.Extensions, "environment": Object{"certificate": s.URL, "certificate_fingerprint": s.Fingerprint}}
	case request == "POST certificates" && !trusted && s.accepts(body):
		s.Objects["certificates/"+client] = Object{"type": "client", "fingerprint": client, "name": cmp.Or(body["name"], "enrolled")}
	case !trusted:
		Refuse(http.StatusForbidden, "not authorized")(w, r)
		return
	case request == "POST certificates" && body["token"] == true:
		respond(w, "async", s.issueToken(body))
		return
	case request == "POST certificates":
		der, _ := base64.StdEncoding.DecodeString(body["certificate"].(string))
		body["fingerprint"] = fmt.Sprintf("%x", sha256.Sum256(der))
		s.Objects[fmt.Sprint("certificates/", body["fingerprint"])] = body
	case request == "GET operations":
		result = Object{"running": s.List(key)}
	case isCollection:
		result = s.List(key)
	case r.Method == http.MethodPost && !strings.Contains(key, "/"):
		body["status_code"] = api.Stopped
		s.Objects[fmt.Sprint(key, "/", body["name"])] = body
	case r.Method == http.MethodPut && strings.HasSuffix(key, "/state") && instance != nil:
		instance["status_code"] = cmp.Or(map[any]api.StatusCode{"stop": api.Stopped, "freeze": api.Frozen}[body["action"]], api.Running)
	case strings.HasSuffix(key, "/state") && instance != nil:
		result = Object{"status_code": instance["status_code"], "pid": map[any]int{api.Running: 7, api.Frozen: 7}[instance["status_code"]]}
	case object == nil:
		Refuse(http.StatusNotFound, "not found")(w, r)
		return
	case r.Method == http.MethodGet:
		w.Header().Set("ETag", etag)
		result = object
	case r.Method == http.MethodPut && cmp.Or(r.Header.Get("If-Match"), etag) != etag:
		Refuse(http.StatusPreconditionFailed, "ETag doesn't match")(w, r)
		return
	case r.Method == http.MethodPut:
		delete(object, "devices")
		delete(body, "name")
		maps.Copy(object, body)
	case r.Method == http.MethodPost:
		object["name"], s.Objects[fmt.Sprint(path.Dir(key), "/", body["name"])] = body["name"], object
		delete(s.Objects, key)
	default:
		delete(s.Objects, key)
	}
	respond(w, "sync", result)
}

func (s *Server) issueToken(request Object) Object {
	secret := rand.Text()
	s.Objects["operations/"+secret] = Object{"id": secret, "class": api.OperationClassToken, "metadata": Object{
		"request": request, "secret": secret, "fingerprint": s.Fingerprint, "addresses": []string{s.Listener.Addr().String()},
	}}
	return s.Objects["operations/"+secret]
}

// accepts checks a client's password, or uses up its token and takes the client's name from that.
func (s *Server) accepts(request Object) bool {
	token, err := shared.CertificateTokenDecode(fmt.Sprint(request["trust_token"]))
	if err != nil {
		return request["password"] == Password
	}
	defer delete(s.Objects, "operations/"+token.Secret)
	request["name"] = token.ClientName
	return s.Objects["operations/"+token.Secret] != nil
}
