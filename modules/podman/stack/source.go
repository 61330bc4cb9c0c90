package stack

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gopack/internal/engine/systemd"
	"gopack/internal/host/httpclient"
	"gopack/internal/value"
)

// mostBytes limits the size of a set, because the journal holds a copy of each file that changes.
const mostBytes = 64 << 20

// source is the set of files that a task gives.
type source struct {
	// label says where it comes from. mode is the peer's word for its form.
	label, mode string
	// app is the name of the set. It is empty for one Quadlet file, which main names.
	app, main string
	files     []sourceFile
	size      int64
}

type sourceFile struct {
	name    string
	content []byte
	// mode is zero unless the file is one on the host.
	mode fs.FileMode
}

func (s *source) names() (names []string) {
	for _, f := range s.files {
		names = append(names, f.name)
	}
	return names
}

func (s *source) add(f sourceFile) error {
	if s.size += int64(len(f.content)); s.size > mostBytes {
		return fmt.Errorf("with %s the set is larger than the limit of %d MiB", f.name, mostBytes>>20)
	}
	switch {
	case !isFileName(f.name) || isList(f.name):
		return fmt.Errorf("%q cannot be the name of a file in the set", f.name)
	case slices.Contains(s.names(), f.name):
		return fmt.Errorf("the set has two files named %s", f.name)
	case !systemd.IsQuadlet(f.name):
	case strings.Trim(f.name, systemd.NameCharacters) != "" || f.name[0] == '.' || f.name[0] == '@':
		return fmt.Errorf("%q cannot name a service: systemd takes ASCII letters, digits and :-_.\\@, and no . or @ in front", f.name)
	case bytes.ContainsRune(f.content, 0) || !utf8.Valid(f.content):
		return fmt.Errorf("%s holds NUL or bytes that are not UTF-8; save it as UTF-8", f.name)
	default:
		// The generator refuses a byte order mark.
		f.content = bytes.TrimPrefix(f.content, []byte("\ufeff"))
	}
	s.files = append(s.files, f)
	return nil
}

func isFileName(name string) bool {
	return name != "" && name != "." && name != ".." && name == strings.TrimSpace(name) &&
		!strings.ContainsFunc(name, func(r rune) bool { return r == '/' || r < ' ' })
}

func isURL(text string) bool {
	return strings.HasPrefix(strings.ToLower(text), "http://") || strings.HasPrefix(strings.ToLower(text), "https://")
}

// readSource reads all that the task gives.
func (t *task) readSource() (*source, error) {
	s := &source{label: t.Src}
	var err error
	if info, _ := os.Stat(t.host.Abs(t.Src)); t.Content != nil {
		err = t.readContent(s)
	} else if info != nil && info.IsDir() {
		err = t.readFolder(s)
	} else {
		err = t.readMain(s)
	}
	for i := 0; err == nil && i < len(t.Files); i++ {
		var f sourceFile
		if f, err = t.readFile(t.Files[i]); err == nil {
			err = s.add(f)
		}
	}
	if err == nil && !slices.ContainsFunc(s.names(), systemd.IsQuadlet) {
		// An empty set would remove all that is installed under its name.
		err = fmt.Errorf("%s has no Quadlet file, such as NAME.container; to remove a set, use `state: absent`", s.label)
	}
	if isURL(t.Src) || slices.ContainsFunc(t.Files, isURL) {
		s.mode = "remote"
	}
	return s, err
}

func (t *task) readContent(s *source) error {
	s.app, s.label, s.mode = t.Name[0], t.Name[0], "dir_app"
	if !isFileName(s.app) {
		return fmt.Errorf("%q cannot name a set: it must do as a file's name", s.app)
	}
	for name, content := range t.Content.All() {
		text, isText := content.(string)
		if _, isMapping := content.(*value.Dict); !isText && isMapping {
			return fmt.Errorf("the content of %s is a mapping, not text; add `| to_json` or `| string` to it", name)
		} else if !isText {
			return fmt.Errorf("the content of %s is not text; put it in quotes", name)
		}
		if err := s.add(sourceFile{name: name, content: []byte(text)}); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) readFolder(s *source) error {
	dir := t.host.Abs(t.Src)
	s.app, s.mode = filepath.Base(dir), "dir_app"
	entries, err := os.ReadDir(dir)
	for i := 0; err == nil && i < len(entries); i++ {
		path := filepath.Join(dir, entries[i].Name())
		if info, _ := os.Stat(path); info != nil && info.IsDir() {
			return fmt.Errorf("%s has the subdirectory %s, but a set cannot have nested folders", t.Src, entries[i].Name())
		}
		var f sourceFile
		if f, err = t.readFile(path); err == nil {
			err = s.add(f)
		}
	}
	return err
}

func (t *task) readMain(s *source) error {
	f, err := t.readFile(t.Src)
	switch stem, isBundle := strings.CutSuffix(f.name, ".quadlets"); {
	case err != nil:
		return err
	case isBundle:
		s.app, s.mode = stem, "quadlets_app"
		return s.addBundle(f)
	case !systemd.IsQuadlet(f.name):
		return fmt.Errorf("%s: %q is not a supported Quadlet file type", t.Src, filepath.Ext(f.name))
	}
	s.main, s.mode = f.name, "single_file"
	return s.add(f)
}

// addBundle adds the parts of a .quadlets file. Lines of `---` divide them, and each has a `# FileName=` comment.
func (s *source) addBundle(bundle sourceFile) error {
	var text, name, extension string
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(string(bundle.content), "\ufeff") + "\n---") {
		trimmed := strings.TrimSpace(line)
		if comment, is := strings.CutPrefix(trimmed, "#"); is {
			if given, is := strings.CutPrefix(strings.TrimSpace(comment), "FileName="); is {
				name = cmp.Or(name, strings.TrimSpace(given))
			}
		} else if kind := "." + strings.ToLower(strings.Trim(trimmed, "[]")); strings.HasPrefix(trimmed, "[") && systemd.IsQuadlet(kind) {
			extension = cmp.Or(extension, kind)
		}
		if trimmed != "---" {
			text += strings.TrimRight(line, "\r\n") + "\n"
			continue
		}
		if text = strings.TrimSpace(text); text != "" {
			if number++; name == "" || extension == "" {
				return fmt.Errorf("part %d of %s needs a `# FileName=NAME` comment and a section such as [Container]", number, bundle.name)
			}
			if err := s.add(sourceFile{name: name + extension, content: []byte(text), mode: bundle.mode}); err != nil {
				return err
			}
		}
		text, name, extension = "", "", ""
	}
	return nil
}

// readFile reads a file on the host, or fetches a URL. It stops just past the limit.
func (t *task) readFile(place string) (sourceFile, error) {
	if isURL(place) {
		return t.fetch(place)
	}
	info, err := os.Stat(t.host.Abs(place))
	if errors.Is(err, fs.ErrNotExist) {
		return sourceFile{}, fmt.Errorf("the source %s does not exist on the host", place)
	} else if err != nil {
		return sourceFile{}, err
	} else if !info.Mode().IsRegular() {
		return sourceFile{}, fmt.Errorf("%s is not a file", place)
	}
	handle, err := os.Open(t.host.Abs(place))
	if err != nil {
		return sourceFile{}, err
	}
	defer handle.Close()
	content, err := io.ReadAll(io.LimitReader(handle, mostBytes+1))
	return sourceFile{name: filepath.Base(place), content: content, mode: info.Mode().Perm()}, err
}

func (t *task) fetch(address string) (f sourceFile, err error) {
	request, err := httpclient.NewRequest(http.MethodGet, address)
	if err != nil {
		return f, err
	}
	if password, has := request.URL.User.Password(); has {
		t.call.Hide(password)
	}
	client, err := httpclient.New(t.host, httpclient.Config{Timeout: time.Minute, Redirects: "urllib2", IgnoreNetrc: true})
	if err != nil {
		return f, err
	}
	response, err := client.Do(request)
	if err != nil {
		return f, fmt.Errorf("cannot fetch %s: %w", address, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return f, fmt.Errorf("cannot fetch %s: the server answered %s", address, response.Status)
	}
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	f.name = cmp.Or(parameters["filename"], path.Base(request.URL.Path))
	if f.content, err = io.ReadAll(io.LimitReader(response.Body, mostBytes+1)); err != nil {
		return f, fmt.Errorf("cannot fetch %s: %w", address, err)
	}
	return f, nil
}
