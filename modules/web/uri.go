package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/httpclient"
	"gopack/internal/host/memory"
	"gopack/internal/module"
	"gopack/internal/module/fileoption"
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
	Rules:    []option.Rule{option.Exclusive("body", "src")},
	Lacks:    []string{"ciphers"},
	Declines: []string{"use_gssapi"},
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
		{Name: "cookies", Type: option.Dict, When: "the status is 2xx, or a redirect sets one", Doc: "The cookies that were set."},
		{Name: "cookies_string", Type: option.Str, When: "the status is 2xx, or a redirect sets one", Doc: "The same, as a `Cookie` header."},
		{Name: "path", Type: option.Str, When: "`dest` is set", Doc: "The file that was written."},
	}),
	Logic: module.Plans(planURI),
}

type uriOptions struct {
	clientOptions
	Method, BodyFormat, FollowRedirects, UnixSocket, CAPath string
	Src, Dest, Creates, Removes                             *string
	Body                                                    any
	StatusCode                                              []any
	ReturnContent                                           bool
	// RemoteSrc is for Ansible's action plugin, which has already uploaded src or left it in place.
	RemoteSrc bool
}

func (o *uriOptions) Validate() error {
	if o.Method == "" || strings.ContainsFunc(strings.ToUpper(o.Method), func(r rune) bool { return r < 'A' || r > 'Z' }) {
		return fmt.Errorf("method must be a single word such as GET or POST, not %q", o.Method)
	}
	return o.clientOptions.Validate()
}

// exchange is one uri task.
type exchange struct {
	*uriOptions
	call    *module.Call
	client  *httpclient.Client
	request httpclient.Request
	target  destination
}

func planURI(call *module.Call, options *uriOptions) (_ *module.Plan, err error) {
	e := &exchange{uriOptions: options, call: call}
	if e.request, err = e.newRequest(strings.ToUpper(e.Method), e.URL); err != nil {
		call.Result["status"], call.Result["url"] = -1, e.URL
		return nil, err
	}
	config := e.config(e.FollowRedirects)
	config.UnixSocket, config.CAPath = e.UnixSocket, e.CAPath
	if e.client, err = httpclient.New(call.Host, config); err != nil {
		return nil, err
	}
	switch {
	case call.Check:
		call.Result["skipped"], call.Result["msg"] = true, "uri sends nothing in check mode"
	case e.Creates != nil && fileattr.Exists(*e.Creates):
		call.Result["stdout"] = fmt.Sprintf("skipped, since '%s' exists", *e.Creates)
	case e.Removes != nil && !fileattr.Exists(*e.Removes):
		call.Result["stdout"] = fmt.Sprintf("skipped, since '%s' does not exist", *e.Removes)
	case e.Dest != nil:
		if !e.Force {
			onlyIfNewer(e.request, *e.Dest)
		}
		e.target.Wanted, err = e.Wanted(call)
		return &module.Plan{Apply: e.run}, cmp.Or(err, checkDestination(*e.Dest))
	default:
		return &module.Plan{Apply: e.run}, nil
	}
	return nil, nil
}

func (e *exchange) run() error {
	h, result := e.call.Host, e.call.Result
	file, err := e.setBody()
	if file != nil {
		defer file.Close()
	}
	if result["elapsed"] = 0; err != nil {
		return err
	}
	started := h.Now()
	response, err := e.client.Do(e.request)
	status, message := -1, fmt.Sprint(err)
	result["url"], result["redirected"], result["elapsed"] = e.URL, false, int(h.Since(started).Seconds())
	if e.ReturnContent {
		result["content"] = ""
	}
	if err == nil {
		defer response.Body.Close()
		status, message = response.StatusCode, summary(response)
	}
	result["status"], result["msg"] = status, message
	expected := slices.Contains(e.StatusCode, any(int64(status)))
	if err == nil {
		e.reportHeaders(response)
		if err := e.handleBody(response, expected); err != nil {
			return err
		}
	}
	if !expected {
		// Playbooks match the builtin's words.
		return fmt.Errorf("%s code was %d and not %s: %s", "Status", status, value.Repr(e.StatusCode), message)
	}
	return nil
}

func (e *exchange) reportHeaders(response *http.Response) {
	result, header := e.call.Result, response.Header.Clone()
	// net/http removes these two headers, so they are put back.
	if len(response.TransferEncoding) > 0 {
		header["Transfer-Encoding"] = response.TransferEncoding
	}
	if response.Close && response.ProtoAtLeast(1, 1) {
		header.Set("Connection", "close")
	}
	if location, err := response.Location(); err == nil {
		header.Set("Location", location.String())
	}
	// A header must not set a key that Ansible acts on, or the server could control the play.
	reserved := strings.Fields("changed failed skipped unreachable rc exception warnings deprecations diff invocation results json add_host add_group")
	for name, values := range header {
		key := strings.ReplaceAll(strings.ToLower(name), "-", "_")
		if _, ours := result[key]; !ours && !slices.Contains(reserved, key) && !strings.HasPrefix(strings.TrimLeft(key, "_"), "ansible_") {
			result[key] = strings.Join(values, ", ")
		}
	}
	// A login often answers with a redirect that sets a cookie.
	if !succeeded(response) && (response.StatusCode >= http.StatusBadRequest || e.client.Cookies.Len() == 0) {
		return
	}
	asked := *e.request.URL
	asked.User = nil
	if final := response.Request.URL.String(); final != asked.String() && succeeded(response) {
		result["url"], result["redirected"] = final, true
	}
	cookies, pairs := map[string]any{}, []string{}
	for name, text := range e.client.Cookies.All() {
		if text != nil {
			cookies[name], pairs = text, append(pairs, name+"="+value.Str(text))
		}
	}
	result["cookies"], result["cookies_string"] = cookies, strings.Join(pairs, "; ")
}

// handleBody saves the body or returns it, as the task asks. If the task needs neither, the body is not read.
func (e *exchange) handleBody(response *http.Response, expected bool) error {
	h, result := e.call.Host, e.call.Result
	var body io.Reader = response.Body
	if e.Dest != nil {
		if e.target.Path = *e.Dest; fileattr.IsDir(*e.Dest) {
			e.target.Path = filepath.Join(*e.Dest, fileName(response, strings.TrimRight(response.Request.URL.Path, "/")))
		}
		result["path"] = e.target.Path
		defer fileoption.Describe(h, result, e.target.Path)
		if expected && response.StatusCode != http.StatusNotModified {
			content, err := receive(body, []string{filepath.Dir(e.target.Path), h.TempDir()})
			if err != nil {
				return err
			}
			defer content.Close()
			if _, err := e.target.save(e.call, content); err != nil {
				return err
			}
			body = content.reader()
		}
	}

	kind, parameters, _ := mime.ParseMediaType(strings.Split(response.Header.Get("Content-Type"), ",")[0])
	subtype := kind[strings.LastIndexAny(kind, "/+")+1:]
	mayBeJSON := subtype == "json" || subtype == "javascript"
	// If the task expects an error status and does not read the content, the builtin returns that content as `body`.
	asBody := expected && !succeeded(response) && !mayBeJSON && !e.ReturnContent
	if !mayBeJSON && !asBody && !e.ReturnContent {
		return nil
	}
	data, err := memory.Body.ReadAll(body)
	if errors.Is(err, memory.ErrTooLarge) {
		return fmt.Errorf("the response from %s %w; fetch it with get_url", e.URL, err)
	} else if err != nil {
		return fmt.Errorf("the response from %s did not complete: %w", e.URL, err)
	}
	text := decodeText(data, parameters["charset"])
	if document := strings.TrimPrefix(text, "\ufeff"); mayBeJSON && json.Valid(memory.AsBytes(document)) {
		result["json"] = json.RawMessage(memory.AsBytes(strings.ToValidUTF8(document, "\ufffd")))
	}
	if asBody {
		result["body"] = text
	} else if e.ReturnContent {
		result["content"] = text
	}
	return nil
}
