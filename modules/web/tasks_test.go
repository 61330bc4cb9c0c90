package web

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

// serve starts a server, and returns its URL and its count of requests.
func serve(t *testing.T) (string, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch {
		case r.URL.Path == "/dated" && r.Header.Get("If-Modified-Since") != "":
			w.WriteHeader(http.StatusNotModified)
		case r.URL.Path == "/missing":
			http.NotFound(w, r)
		case r.URL.Path == "/login":
			w.Header().Set("Set-Cookie", "session=1")
			http.Redirect(w, r, "/home", http.StatusFound)
		case r.URL.Path == "/cut":
			w.Header().Set("Content-Length", "99")
		case r.URL.Path == "/echo":
			body, _ := io.ReadAll(r.Body)
			w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
			_, _ = w.Write(body)
		default:
			fmt.Fprint(w, "new")
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, &requests
}

func TestGetURLChangesOnlyWhatDiffers(t *testing.T) {
	h := hosttest.New(t)
	url, requests := serve(t)
	task := moduletest.New(h, GetURL)
	h.Write("/out/tool", "old")
	result := task.Changes(`{url: "` + url + `/tool", dest: $ROOT/out, backup: true}`)
	backup := strings.TrimPrefix(result.Get("backup_file").Str, h.Root)
	if h.Read("/out/tool") != "new" || h.Read(backup) != "old" || result.Get("checksum_dest").Str != fmt.Sprintf("%x", sha1.Sum([]byte("old"))) {
		t.Errorf("got %s", result.Raw)
	}
	if r := task.Changes(`{url: "` + url + `/dated", dest: $ROOT/out/tool, mode: "0600"}`); r.Get("mode").Str != "0600" || r.Get("status_code").Int() != 304 {
		t.Errorf("got %s", r.Raw)
	}

	requests.Store(0)
	task.Changes(fmt.Sprintf(`{url: "%s/tool", dest: $ROOT/out/tool, mode: "0700", checksum: "sha256:%x"}`, url, sha256.Sum256([]byte("new"))))
	if requests.Load() != 0 {
		t.Errorf("a file with the right checksum took %d requests", requests.Load())
	}
	// The runner plans twice for a change, and that must not download twice.
	if r := task.Run(`{url: "` + url + `/tool", dest: $ROOT/out/other}`); !r.Changed() || requests.Load() != 1 {
		t.Errorf("%d requests for %s", requests.Load(), r.Raw)
	}
}

func TestAFailedDownloadLeavesEverythingAsItWas(t *testing.T) {
	h := hosttest.New(t)
	url, _ := serve(t)
	h.Write("/out/tool", "old")
	before := h.Files()
	for arguments, cause := range map[string]string{
		`/missing"`: "HTTP Error 404", `/cut"`: "did not complete", `/tool", timeout: 0`: "at least 1 second",
		`/tool", checksum: "md5:` + strings.Repeat("0", 32) + `"`: "did not match",
	} {
		result := moduletest.New(h, GetURL).Fails(`{dest: $ROOT/out/tool, url: "`+url+arguments+`}`, cause)
		if result.Changed() || !maps.Equal(before, h.Files()) {
			t.Errorf("%s: got %s, and the files %v", arguments, result.Raw, h.Files())
		}
	}
}

func TestURIReportsAChangeOnlyForDest(t *testing.T) {
	h := hosttest.New(t)
	url, requests := serve(t)
	task := moduletest.New(h, URI)
	post := `{url: "` + url + `/echo", method: post, body_format: json, body: {a: 1}`
	if r := task.Check(post + `, dest: $ROOT/saved}`); !r.Get("skipped").Bool() || requests.Load() != 0 {
		t.Errorf("got %s", r.Raw)
	}
	task.Unchanged(post + `}`)
	if r := task.Run(post + `, dest: $ROOT/saved}`); !r.Changed() || r.Get("json.a").Int() != 1 || h.Read("/saved") != `{"a": 1}` || requests.Load() != 2 {
		t.Errorf("%d requests for %s", requests.Load(), r.Raw)
	}
	task.Unchanged(post + `, dest: $ROOT/saved}`)
	task.Fails(`{url: "`+url+`/missing", dest: $ROOT/saved}`, "Status code was 404 and not [200]")
	if h.Read("/saved") != `{"a": 1}` {
		t.Error("an unexpected status replaced dest")
	}
	for _, arguments := range []string{`{url: "ftp://127.0.0.1/x"}`, `{url: "` + url + `", use_gssapi: true}`} {
		if r := task.Run(arguments); !r.Declined {
			t.Errorf("%s should go to Python: %s", arguments, r.Raw)
		}
	}
}

func TestARedirectThatIsNotFollowedGivesItsCookies(t *testing.T) {
	url, _ := serve(t)
	result := moduletest.New(hosttest.New(t), URI).Unchanged(`{url: "` + url + `/login", follow_redirects: none, status_code: 302}`)
	if result.Get("cookies.session").Str != "1" || result.Get("cookies_string").Str != "session=1" || result.Get("redirected").Bool() {
		t.Error(result.Raw)
	}
}

func TestAPasswordInAURLIsMaskedWhateverItHolds(t *testing.T) {
	url, _ := serve(t)
	task := moduletest.New(hosttest.New(t), GetURL)
	for _, password := range []string{"hunter#hunter", "hunter/hunter", "hunter?hunter", "hunter@hunter", "hunter%zzhunter", "hunter hunter"} {
		address := strings.Replace(url, "://", "://u:"+password+"@", 1) + "/missing"
		for _, arguments := range []string{`url: "` + address + `"`, `url: "` + url + `", checksum: "sha1:` + address + `"`} {
			if result := task.Fails("{dest: $ROOT/out, " + arguments + "}"); strings.Contains(result.Raw, "hunter") {
				t.Error(result.Raw)
			}
		}
	}
	if address := url + "/a:b@c"; task.Run(`{dest: $ROOT/out, url: "`+address+`"}`).Get("url").Str != address {
		t.Error("a path was taken for a password")
	}
}
