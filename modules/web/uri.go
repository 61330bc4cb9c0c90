package web

import (
	"cmp"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	thehost "gopack/internal/host"
	"gopack/internal/module/fileoption"

	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// URI stands in for ansible.builtin.uri.
var URI = &module.Module{
	Name:            "uri",
	Peers:           []string{"ansible.builtin.uri"},
	InterpreterOnly: true,
	Summary:         "Send an HTTP request",
	Description: []string{
		"Sends one request and fails unless the status is an expected one. Each response header is returned " +
			"under its name in lower case, with `_` for `-`.",
		"It is skipped in check mode, and reports a change only for `dest`.",
	},
	Options: withClientOptions("user", option.Table{
		{Name: "url", Required: true, Doc: "Where to send the request."},
		{Name: "method", Default: "GET", Doc: "The HTTP method."},
		{Name: "body", Type: option.Raw, Doc: "The request's body: text, or data that `body_format` encodes."},
		{Name: "body_format", Default: "raw", Choices: []string{"form-urlencoded", "json", "raw", "form-multipart"},
			Doc: "How `body` is encoded. It also sets `Content-Type`, unless `headers` does."},
		{Name: "src", Type: option.Path, Doc: "A file to send as the body."},
		{Name: "remote_src", Type: option.Bool, Default: false, Doc: "Tells Ansible that `src` is on the host, and need not be uploaded."},
		{Name: "status_code", Type: option.List, Elements: option.Int, Default: []any{int64(http.StatusOK)}, Doc: "The statuses that count as success."},
		{Name: "return_content", Type: option.Bool, Default: false, Doc: "Return the response's body as `content`."},
		{Name: "dest", Type: option.Path, Doc: "A file, or a folder, to save the response's body in."},
		{Name: "force", Type: option.Bool, Default: false, Doc: "Bypass caches, and fetch even if `dest` is newer."},
		{Name: "follow_redirects", Default: "safe", Choices: []string{"all", "no", "none", "safe", "urllib2", "yes"},
			Doc: "Which redirects to follow. `safe` is those of GET and HEAD; `urllib2` adds a POST that turns into a GET."},
		{Name: "creates", Type: option.Path, Doc: "Send nothing if this path exists."},
		{Name: "removes", Type: option.Path, Doc: "Send nothing unless this path exists."},
		{Name: "unix_socket", Type: option.Path, Doc: "Connect to this socket rather than to the URL's host."},
		{Name: "ca_path", Type: option.Path, Doc: "A PEM file of the authorities to trust, in place of the system's."},
		{Name: "timeout", Type: option.Int, Default: 30, Doc: "Seconds for which the server may stay silent."},
	}),
	Rules: []option.Rule{option.Exclusive("body", "src")},
	Lacks: []string{"ciphers"},
	Examples: `
- name: Wait until the service is healthy
  ansible.builtin.uri:
    url: http://localhost:2379/health
  register: health
  until: health.status == 200
  retries: 30
  delay: 1
`,
	Returns: fileoption.WithReturns([]module.Return{
		{Name: "status", Type: option.Int, Doc: "The HTTP status, or -1 if no answer came."},
		{Name: "msg", Type: option.Str, Doc: "The outcome of the request."},
		{Name: "url", Type: option.Str, Doc: "The URL that answered."},
		{Name: "redirected", Type: option.Bool, Doc: "Whether that is not the URL that was asked."},
		{Name: "elapsed", Type: option.Int, Doc: "Seconds until the answer came."},
		{Name: "content", Type: option.Str, When: "`return_content` is set", Doc: "The response's body."},
		{Name: "json", Type: option.Raw, When: "the response is JSON", Doc: "The response's body, decoded."},
		{Name: "cookies", Type: option.Dict, When: "the status is 2xx", Doc: "The cookies that were set."},
		{Name: "cookies_string", Type: option.Str, When: "the status is 2xx", Doc: "The same, as a `Cookie` header."},
		{Name: "path", Type: option.Str, When: "`dest` is set", Doc: "The file that was written."},
	}),
	Plan: planURI,
}

// exchange is one uri task.
type exchange struct {
	*client
	request request
	wanted  fileattr.Wanted
	plan    module.Plan
}

func planURI(call *module.Call) (*module.Plan, error) {
	args, e := call.Args, &exchange{}
	method := strings.ToUpper(args.String("method"))
	if method == "" || strings.ContainsFunc(method, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		return nil, fmt.Errorf("method must be a single word such as GET or POST, not %q", args.String("method"))
	}
	var err error
	if e.client, err = newClient(call, args.String("follow_redirects"), args.String("unix_socket"), args.String("ca_path")); err != nil {
		return nil, err
	}
	if e.request, err = e.newRequest(method, args.String("url")); err != nil {
		call.Result["status"], call.Result["url"] = -1, args.String("url")
		return nil, err
	}
	switch {
	case call.Check:
		call.Result["skipped"], call.Result["msg"] = true, "uri sends nothing in check mode"
	case args.Has("creates") && fileattr.Exists(args.String("creates")):
		call.Result["stdout"] = fmt.Sprintf("skipped, since '%s' exists", args.String("creates"))
	case args.Has("removes") && !fileattr.Exists(args.String("removes")):
		call.Result["stdout"] = fmt.Sprintf("skipped, since '%s' does not exist", args.String("removes"))
	case args.Has("dest"):
		e.wanted, err = fileoption.FromCall(call)
		if err = cmp.Or(err, checkDestination(args.String("dest"))); !args.Bool("force") {
			e.request.ifNewerThan(args.String("dest"))
		}
		fallthrough
	default:
		e.plan.Apply = e.run
	}
	return &e.plan, err
}

func (e *exchange) run() error {
	args, result := e.call.Args, e.call.Result
	file, err := e.request.setBody(args, e.call.Core())
	if file != nil {
		defer func() { _ = file.Close() }()
	}
	if result["elapsed"] = 0; err != nil {
		return err
	}
	started := time.Now()
	response, err := e.do(e.request)
	status, message := -1, fmt.Sprint(err)
	result["url"], result["redirected"], result["elapsed"] = args.String("url"), false, int(time.Since(started).Seconds())
	if args.Bool("return_content") {
		result["content"] = ""
	}
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		status, message = response.StatusCode, summary(response)
	}
	result["status"], result["msg"] = status, message
	expected := slices.Contains(args.List("status_code"), any(int64(status)))
	if err == nil {
		e.reportHeaders(response)
		if err := e.takeBody(response, expected); err != nil {
			return err
		}
	}
	if !expected {
		// Playbooks match on the builtin's wording.
		return fmt.Errorf("%s code was %d and not %s: %s", "Status", status, value.Repr(args.List("status_code")), message)
	}
	return nil
}

func (e *exchange) reportHeaders(response *http.Response) {
	result, header := e.call.Result, response.Header.Clone()
	// net/http takes these two out.
	if len(response.TransferEncoding) > 0 {
		header["Transfer-Encoding"] = response.TransferEncoding
	}
	if response.Close && response.ProtoAtLeast(1, 1) {
		header.Set("Connection", "close")
	}
	if location, err := response.Location(); err == nil {
		header.Set("Location", location.String())
	}
	// A server must not be able to speak to Ansible through a header.
	reserved := strings.Fields("changed failed skipped unreachable rc exception warnings deprecations diff invocation results json add_host add_group")
	for name, values := range header {
		key := strings.ReplaceAll(strings.ToLower(name), "-", "_")
		if _, ours := result[key]; !ours && !slices.Contains(reserved, key) && !strings.HasPrefix(strings.TrimLeft(key, "_"), "ansible_") {
			result[key] = strings.Join(values, ", ")
		}
	}
	if !succeeded(response) {
		return
	}
	asked := *e.request.url
	asked.User = nil
	if final := response.Request.URL.String(); final != asked.String() {
		result["url"], result["redirected"] = final, true
	}
	cookies, pairs := map[string]any{}, []string{}
	for name, text := range e.cookies.All() {
		if text != nil {
			cookies[name], pairs = text, append(pairs, name+"="+value.Str(text))
		}
	}
	result["cookies"], result["cookies_string"] = cookies, strings.Join(pairs, "; ")
}

// takeBody saves the body or returns it, as the task asks. One that nobody wants is not read.
func (e *exchange) takeBody(response *http.Response, expected bool) (err error) {
	args, result := e.call.Args, e.call.Result
	var body io.Reader = response.Body
	if dest := args.String("dest"); dest != "" {
		if fileattr.IsDir(dest) {
			dest = filepath.Join(dest, fileName(response, strings.TrimRight(response.Request.URL.Path, "/")))
		}
		result["path"] = dest
		defer fileoption.Describe(thehost.TODO(), result, dest)
		if expected && response.StatusCode != http.StatusNotModified {
			saved, err := e.save(body, dest)
			if err != nil {
				return err
			}
			defer func() { _ = saved.Close() }()
			body = io.NewSectionReader(saved, 0, 1<<62)
		}
	}

	kind, parameters, _ := mime.ParseMediaType(strings.Split(response.Header.Get("Content-Type"), ",")[0])
	subtype := kind[strings.LastIndexAny(kind, "/+")+1:]
	mayBeJSON := subtype == "json" || subtype == "javascript"
	// The builtin returns as `body` what comes with an error status that the task expects and does not otherwise read.
	asBody := expected && !succeeded(response) && !mayBeJSON && !args.Bool("return_content")
	if !mayBeJSON && !asBody && !args.Bool("return_content") {
		return nil
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return fmt.Errorf("the response from %s did not complete: %w", args.String("url"), err)
	}
	text := decodeText(data, parameters["charset"])
	if document := []byte(strings.TrimPrefix(text, "\ufeff")); mayBeJSON && json.Valid(document) {
		result["json"] = json.RawMessage(strings.ToValidUTF8(string(document), "\ufffd"))
	}
	if asBody {
		result["body"] = text
	} else if args.Bool("return_content") {
		result["content"] = text
	}
	return nil
}

func (e *exchange) save(body io.Reader, dest string) (*download, error) {
	current, err := digestOf(dest, sha1.New())
	if err != nil {
		return nil, err
	}
	saved, err := receive(body, []string{filepath.Dir(dest), os.TempDir()})
	if err != nil {
		return nil, err
	}
	if e.plan.Changed, err = saved.install(e.call, fileattr.Replacement{Path: dest, Wanted: e.wanted}, current); err != nil {
		_ = saved.Close()
	}
	return saved, err
}
