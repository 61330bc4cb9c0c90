package web

import (
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	thehost "gopack/internal/host"
	"gopack/internal/module/fileoption"

	"gopack/internal/host/fileattr"
	"gopack/internal/module"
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
		{Name: "checksum", Default: "", Doc: "`ALGORITHM:DIGEST`, or `ALGORITHM:URL` of a checksum list, that the file must match."},
		{Name: "force", Type: option.Bool, Default: false, Doc: "Download on every run. The file is still replaced only if it differs."},
		{Name: "backup", Type: option.Bool, Default: false, Doc: "Keep a dated copy of the file that is replaced."},
		{Name: "tmp_dest", Type: option.Path, Doc: "The folder that holds the download until it is whole. Unset, that of `dest`."},
		{Name: "timeout", Type: option.Int, Default: 10, Doc: "Seconds for which the server may stay silent."},
	}),
	Lacks: []string{"ciphers"},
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
	Plan: planGetURL,
}

// getter is one get_url task.
type getter struct {
	*client
	request  request
	target   fileattr.Replacement
	checksum *checksum
	plan     module.Plan
}

func planGetURL(call *module.Call) (*module.Plan, error) {
	args, result := call.Args, call.Result
	g := &getter{target: fileattr.Replacement{Path: args.String("dest"), Backup: args.Bool("backup")}}
	result["url"], result["dest"], result["elapsed"] = args.String("url"), g.target.Path, 0
	result["checksum_src"], result["checksum_dest"] = nil, nil
	defer g.describe(result)

	var err error
	if g.client, err = newClient(call, "urllib2", "", ""); err != nil {
		return nil, err
	}
	if g.request, err = g.newRequest(http.MethodGet, args.String("url")); err != nil {
		return nil, err
	}
	if g.target.Wanted, err = fileoption.FromCall(call); err != nil {
		return nil, err
	}
	if err := checkDestination(g.target.Path); err != nil {
		return nil, err
	}
	if dir := args.String("tmp_dest"); dir != "" && !fileattr.IsDir(dir) {
		return nil, fmt.Errorf("tmp_dest %s is not a folder", dir)
	}
	if g.checksum, err = g.wantedChecksum(g.request.url.Path); err != nil {
		return nil, err
	}

	if !fileattr.IsDir(g.target.Path) && !args.Bool("force") {
		matches, err := g.matchesChecksum()
		switch {
		case err != nil:
			return nil, err
		case matches:
			err := g.keepContent()
			if result["msg"] = "file already exists"; g.plan.Changed {
				result["msg"] = "file already exists but file attributes changed"
			}
			return &g.plan, err
		case g.checksum == nil:
			g.request.ifNewerThan(g.target.Path)
		case fileattr.Exists(g.target.Path):
			g.request.header.Set("Cache-Control", "no-cache")
		}
	}
	if call.Check {
		return &g.plan, g.predict()
	}
	g.plan.Apply = func() error {
		defer g.describe(result)
		return g.download()
	}
	return &g.plan, nil
}

func (g *getter) describe(result module.Result) {
	fileoption.Describe(thehost.TODO(), result, g.target.Path)
}

func (g *getter) matchesChecksum() (bool, error) {
	if g.checksum == nil {
		return false, nil
	}
	digest, err := digestOf(g.target.Path, g.checksum.newHash())
	return digest == g.checksum.digest, err
}

// keepContent plans for a file whose content is right: only its attributes may change.
func (g *getter) keepContent() error {
	difference, err := g.target.Wanted.Compare(g.target.Path)
	if g.plan.Changed = difference.Any(); g.plan.Changed {
		g.plan.Apply = func() error {
			defer g.describe(g.call.Result)
			_, err := g.target.Wanted.Apply(g.target.Path)
			return err
		}
	}
	return err
}

// ask sends the request and settles the file's name. The response is nil if the server has nothing newer.
func (g *getter) ask(method string) (*http.Response, error) {
	g.request.method = method
	response, err := g.do(g.request)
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
	if dest := g.call.Args.String("dest"); fileattr.IsDir(dest) {
		g.target.Path = filepath.Join(dest, fileName(response, response.Request.URL.EscapedPath()))
		result["dest"] = g.target.Path
	}
	return response, nil
}

// predict is check mode. It fetches the content only where nothing else tells whether it differs.
func (g *getter) predict() error {
	response, err := g.ask(http.MethodHead)
	if err != nil {
		return err
	}
	if response == nil {
		return g.keepContent()
	}
	_ = response.Body.Close()
	same, err := g.matchesChecksum()
	if g.checksum == nil && fileattr.Exists(g.target.Path) {
		same, err = g.matchesServer()
	}
	if g.plan.Changed = true; same {
		return g.keepContent()
	}
	return err
}

func (g *getter) matchesServer() (bool, error) {
	response, err := g.ask(http.MethodGet)
	if response == nil {
		return err == nil, err
	}
	defer func() { _ = response.Body.Close() }()
	theirs := sha1.New()
	_, copyErr := io.Copy(theirs, response.Body)
	ours, err := digestOf(g.target.Path, sha1.New())
	return ours == hexOf(theirs), cmp.Or(copyErr, err)
}

func (g *getter) download() error {
	result, started := g.call.Result, time.Now()
	defer func() { result["elapsed"] = int(time.Since(started).Seconds()) }()
	response, err := g.ask(http.MethodGet)
	if err != nil {
		return err
	}
	if response == nil {
		difference, err := g.target.Wanted.Apply(g.target.Path)
		g.plan.Changed = difference.Any()
		return err
	}
	defer func() { _ = response.Body.Close() }()

	dirs := []string{filepath.Dir(g.target.Path), os.TempDir()}
	if dir := g.call.Args.String("tmp_dest"); dir != "" {
		dirs = []string{dir}
	}
	legacy := md5.New()
	hashes, verified := []io.Writer{legacy}, legacy
	if g.checksum != nil {
		verified = g.checksum.newHash()
		hashes = append(hashes, verified)
	}
	received, err := receive(response.Body, dirs, hashes...)
	if err != nil {
		return err
	}
	defer func() { _ = received.Close() }()
	result["src"], result["checksum_src"] = received.Name(), received.sha1

	current, err := digestOf(g.target.Path, sha1.New())
	if err != nil {
		return err
	}
	if current != "" {
		result["checksum_dest"] = current
	}
	if g.checksum != nil && hexOf(verified) != g.checksum.digest {
		return fmt.Errorf("the checksum of the download did not match %s; it was %s. %s is left as it was",
			g.checksum.digest, hexOf(verified), g.target.Path)
	}
	result["md5sum"] = hexOf(legacy)
	g.plan.Changed, err = received.install(g.call, g.target, current)
	return err
}
