package web

import (
	"crypto/md5"
	"crypto/sha1"
	"fmt"
	"io"
	"net/http"
	"path/filepath"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/httpclient"
	"gopack/internal/module"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
)

// GetURL stands in for ansible.builtin.get_url.
var GetURL = &module.Module{
	Name:            "get_url",
	Peers:           []string{"ansible.builtin.get_url"},
	InterpreterOnly: true,
	Summary:         "Download a file",
	Description: []string{
		"Streams an `http`, `https` or `file` URL to disk. The old file stays until the new one is whole and has passed `checksum`.",
		"A file that matches `checksum` is not fetched again. Without one, the server is asked whether it has a newer version.",
	},
	Options: withClientOptions("username", option.Table{
		{Name: "url", Required: true, Doc: "What to download."},
		{Name: "dest", Type: option.Path, Required: true, Doc: "The file to write. In a folder, the name comes from the server or the URL."},
		{Name: "checksum", Default: "", SecretsIn: option.PasswordsInURL, Doc: "`ALGORITHM:DIGEST`, or `ALGORITHM:URL` of a checksum list, that the file must match."},
		{Name: "force", Type: option.Bool, Default: false, Doc: "Download on every run. The file is still replaced only if it differs."},
		{Name: "backup", Type: option.Bool, Default: false, Doc: "Keep a dated copy of the file that is replaced."},
		{Name: "tmp_dest", Type: option.Path, Doc: "The folder that holds the download until it is whole. Unset, that of `dest`."},
		{Name: "timeout", Type: option.Int, Default: 10, Doc: "Seconds for which the server may stay silent."},
	}),
	Lacks:    []string{"ciphers"},
	Declines: []string{"use_gssapi"},
	Examples: `
- name: Install a release
  ansible.builtin.get_url:
    url: https://example.com/tool-1.2/tool
    dest: /opt/bin/tool
    checksum: sha256:https://example.com/tool-1.2/SHA256SUMS
    mode: "0755"
`,
	Returns: fileoption.WithReturns([]module.Return{
		{Name: "url", Type: option.Str, Doc: "The `url` option."},
		{Name: "dest", Type: option.Str, Doc: "The file's path."},
		{Name: "msg", Type: option.Str, Doc: "The outcome of the request, or why none was needed."},
		{Name: "elapsed", Type: option.Int, Doc: "Seconds that the download took."},
		{Name: "status_code", Type: option.Int, When: "a server answered", Doc: "The HTTP status."},
		{Name: "checksum_src", Type: option.Str, Doc: "SHA-1 of the download, or null."},
		{Name: "checksum_dest", Type: option.Str, Doc: "SHA-1 of the file that the download was compared with, or null."},
		{Name: "md5sum", Type: option.Str, When: "it was downloaded", Doc: "MD5 of the file."},
		{Name: "src", Type: option.Str, When: "it was downloaded", Doc: "The temporary file, which is gone."},
		{Name: "backup_file", Type: option.Str, When: "a backup was made", Doc: "The backup's path."},
	}),
	Logic: module.Converges(getURL),
}

type getURLOptions struct {
	clientOptions
	Dest, Checksum, TmpDest string
	Backup                  bool
}

// getter is one get_url task.
type getter struct {
	*getURLOptions
	call    *module.Call
	client  *httpclient.Client
	request httpclient.Request
	target  destination
	// checksum is nil if the task has none.
	checksum *checksum
}

func getURL(call *module.Call, options *getURLOptions) error {
	g, result := &getter{getURLOptions: options, call: call}, call.Result
	g.target.Path, g.target.Backup = options.Dest, options.Backup
	result["url"], result["elapsed"], result["checksum_src"], result["checksum_dest"] = options.URL, 0, nil, nil
	defer func() {
		result["dest"] = g.target.Path
		fileoption.Describe(call.Host, result, g.target.Path)
	}()
	if err := g.prepare(); err != nil {
		return err
	}
	if !fileattr.IsDir(g.Dest) && !g.Force {
		switch matches, err := g.matchesChecksum(); {
		case err != nil:
			return err
		case matches:
			outcome, err := g.target.save(call, nil)
			if result["msg"] = "file already exists"; outcome.Changed {
				result["msg"] = "file already exists but file attributes changed"
			}
			return err
		case g.checksum == nil:
			onlyIfNewer(g.request, g.Dest)
		case fileattr.Exists(g.Dest):
			g.request.Header.Set("Cache-Control", "no-cache")
		}
	}
	fetch := g.download
	if call.Check {
		fetch = g.preview
	}
	content, err := fetch()
	if err != nil {
		return err
	}
	_, err = g.target.save(call, content)
	if content != nil && content.File != nil {
		_ = content.Close()
		g.reportOldDigest()
	}
	return err
}

// prepare checks all that can be checked before the download starts.
func (g *getter) prepare() (err error) {
	if g.request, err = g.newRequest(http.MethodGet, g.URL); err != nil {
		return err
	}
	if g.client, err = httpclient.New(g.call.Host, g.config("urllib2")); err != nil {
		return err
	}
	if g.target.Wanted, err = g.Wanted(g.call); err != nil {
		return err
	}
	if err := checkDestination(g.Dest); err != nil {
		return err
	}
	if g.TmpDest != "" && !fileattr.IsDir(g.TmpDest) {
		return fmt.Errorf("tmp_dest %s is not a folder", g.TmpDest)
	}
	g.checksum, err = g.wantedChecksum(g.request.URL.Path)
	return err
}

func (g *getter) matchesChecksum() (bool, error) {
	if g.checksum == nil {
		return false, nil
	}
	digest, err := digestOf(g.target.Path, g.checksum.newHash())
	return digest == g.checksum.digest, err
}

func (g *getter) reportOldDigest() {
	if g.target.oldSHA1 != "" {
		g.call.Result["checksum_dest"] = g.target.oldSHA1
	}
}

// send sends the request. If dest is a folder, the response decides the file's name.
// The response is nil if the server has nothing newer than the file.
func (g *getter) send(method string) (*http.Response, error) {
	g.request.Method = method
	response, err := g.client.Do(g.request)
	result := g.call.Result
	if err != nil {
		if g.call.Core() >= 22 {
			result["status_code"], result["response"] = -1, err.Error()
		}
		return nil, err
	}
	result["status_code"], result["msg"] = response.StatusCode, summary(response)
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		if response.StatusCode == http.StatusNotModified && fileattr.Exists(g.target.Path) {
			return nil, nil
		}
		result["response"] = summary(response)
		return nil, fmt.Errorf("%s: %s", "Request failed", summary(response))
	}
	if fileattr.IsDir(g.Dest) {
		g.target.Path = filepath.Join(g.Dest, fileName(response, response.Request.URL.EscapedPath()))
	}
	return response, nil
}

// preview replaces download in check mode. It writes nothing, and it fetches the content
// only if that is the only way to know whether the file would change.
func (g *getter) preview() (*download, error) {
	response, err := g.send(http.MethodHead)
	if response == nil {
		return nil, err
	}
	_ = response.Body.Close()
	if matches, err := g.matchesChecksum(); matches || err != nil {
		return nil, err
	}
	if g.checksum != nil || !fileattr.Exists(g.target.Path) {
		return &download{}, nil
	}
	if response, err = g.send(http.MethodGet); response == nil {
		return nil, err
	}
	defer response.Body.Close()
	sum := sha1.New()
	_, err = io.Copy(sum, response.Body)
	return &download{sha1: hexOf(sum)}, err
}

// download fetches the content and verifies its checksum. It returns nil if the server has nothing newer than the file.
func (g *getter) download() (*download, error) {
	h, result := g.call.Host, g.call.Result
	started := h.Now()
	defer func() { result["elapsed"] = int(h.Since(started).Seconds()) }()
	response, err := g.send(http.MethodGet)
	if response == nil {
		return nil, err
	}
	defer response.Body.Close()

	dirs := []string{filepath.Dir(g.target.Path), h.TempDir()}
	if g.TmpDest != "" {
		dirs = []string{g.TmpDest}
	}
	md5sum := md5.New()
	hashes, actual := []io.Writer{md5sum}, md5sum
	if g.checksum != nil {
		actual = g.checksum.newHash()
		hashes = append(hashes, actual)
	}
	content, err := receive(response.Body, dirs, hashes...)
	if err != nil {
		return nil, err
	}
	result["src"], result["checksum_src"] = content.Name(), content.sha1
	if g.checksum != nil && hexOf(actual) != g.checksum.digest {
		_ = content.Close()
		g.target.oldSHA1, _ = digestOf(g.target.Path, sha1.New())
		g.reportOldDigest()
		return nil, fmt.Errorf("the checksum of the download did not match %s; it was %s. %s is left as it was",
			g.checksum.digest, hexOf(actual), g.target.Path)
	}
	result["md5sum"] = hexOf(md5sum)
	return content, nil
}
