package access

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/module/conffile"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
	"gopack/internal/python/fnmatch"
	"gopack/internal/rollout/file"
)

// KnownHosts stands in for ansible.builtin.known_hosts.
var KnownHosts = &module.Module{
	Name: "known_hosts", Peers: []string{"ansible.builtin.known_hosts"}, InterpreterOnly: true,
	Summary:     "Add or remove a server's SSH key",
	Description: []string{"A new key replaces the server's old key of the same type. Hashed names are understood, and `ssh-keygen` is not needed."},
	Options: option.Table{
		{Name: "name", Aliases: []string{"host"}, Required: true, Doc: "The server, as `NAME`, or as `[NAME]:PORT` for another port than 22."},
		{Name: "key", Doc: "Lines of `known_hosts` for that server, as `ssh-keyscan` prints them."},
		stateOption("`absent` removes the server's keys of the types in `key`, or all of them if there is no `key`."),
		{Name: "path", Type: option.Path, Default: "~/.ssh/known_hosts", Doc: "The file. Its folder must exist."},
		{Name: "hash_host", Type: option.Bool, Default: false, Doc: "Write a hash in place of the server's name."},
	},
	Examples: `
- name: Trust the Git server
  ansible.builtin.known_hosts:
    name: git.example.com
    key: "{{ lookup('file', 'git.example.com.keys') }}"
    path: /etc/ssh/ssh_known_hosts
`,
	Returns: fileoption.WithReturns([]module.Return{
		{Name: "name", Type: option.Str, Doc: "The `name` option."},
		{Name: "key", Type: option.Str, Doc: "The `key` option."},
		{Name: "path", Type: option.Str, Doc: "The file."},
		{Name: "hash_host", Type: option.Bool, Doc: "The `hash_host` option."},
	}),
	Logic: module.Converges(manageKnownHosts),
}

type knownHostsTask struct {
	Name, Key, State, Path string
	HashHost               bool

	keys []hostKey
}

// hostKey is one line of known_hosts. marker is empty, @cert-authority or @revoked.
type hostKey struct{ marker, hosts, kind, data, line string }

func parseHostKey(line string) (key hostKey, isKey bool) {
	words := strings.Fields(line)
	if len(words) > 0 && strings.HasPrefix(words[0], "@") {
		key.marker, words = words[0], words[1:]
	}
	if len(words) < 3 || strings.HasPrefix(words[0], "#") || !isKeyType(words[1]) {
		return hostKey{}, false
	}
	key.hosts, key.kind, key.data, key.line = words[0], words[1], words[2], strings.TrimSpace(line)
	return key, true
}

func (k hostKey) isHashed() bool { return strings.HasPrefix(k.hosts, "|1|") }

// isFor matches as ssh does: only `*` and `?` are wildcards, and a pattern after `!` rules a name out.
func (k hostKey) isFor(name string) (matches bool) {
	if k.isHashed() {
		encoded, _, _ := strings.Cut(strings.TrimPrefix(k.hosts, "|1|"), "|")
		salt, _ := base64.StdEncoding.DecodeString(encoded)
		return k.hosts == hashHost(name, salt)
	}
	for pattern := range strings.SplitSeq(strings.ToLower(k.hosts), ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if fnmatch.Match(strings.ReplaceAll(pattern, "[", "[[]"), name) {
			if matches = true; negated {
				return false
			}
		}
	}
	return matches
}

func hashHost(name string, salt []byte) string {
	sum := hmac.New(sha1.New, salt)
	sum.Write([]byte(name))
	return "|1|" + base64.StdEncoding.EncodeToString(salt) + "|" + base64.StdEncoding.EncodeToString(sum.Sum(nil))
}

//nolint:staticcheck // Plays match the builtin's wording.
func (t *knownHostsTask) Validate() error {
	if t.Name = strings.ToLower(t.Name); t.Key == "" && t.State == "present" {
		return errors.New("No key specified when adding a host")
	} else if t.Key == "" {
		return nil
	}
	if strings.Contains(t.Name, ",") {
		return errors.New("Comma separated list of names is not supported. Give one name")
	}
	for line := range strings.Lines(strings.ReplaceAll(strings.TrimPrefix(t.Key, "\ufeff"), "\r", "\n")) {
		key, isKey := parseHostKey(line)
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		} else if !isKey {
			return fmt.Errorf("Host parameter does not match hashed host field in supplied key: a line has a host, a key type and the data, and %.60q does not", line)
		}
		if t.HashHost {
			salt := make([]byte, sha1.Size)
			_, _ = rand.Read(salt)
			before, after, _ := strings.Cut(line[len(key.marker):], key.hosts)
			key, _ = parseHostKey(key.marker + before + hashHost(t.Name, salt) + after)
		}
		t.keys = append(t.keys, key)
	}
	if !slices.ContainsFunc(t.keys, func(key hostKey) bool { return key.isFor(t.Name) }) {
		return fmt.Errorf("Host parameter does not match hashed host field in supplied key: no line is for %s", t.Name)
	}
	return nil
}

func manageKnownHosts(call *module.Call, t *knownHostsTask) error {
	if dir := filepath.Dir(t.Path); t.State == "present" && !call.Check && !fileattr.IsDir(dir) {
		return fmt.Errorf("cannot write %s, because the folder %s does not exist", t.Path, dir)
	}
	for _, name := range []string{"name", "key", "path", "hash_host", "state"} {
		call.Result[name] = call.Args.Value(name)
	}
	_, err := call.Converge(file.Resource(fileattr.Follow(t.Path), func() (*converge.Change, error) {
		conf, err := conffile.Read(t.Path)
		if err != nil {
			return nil, err
		}
		t.edit(conf)
		diff := converge.Diff{Before: string(conf.Old.Content), After: conf.Text(), BeforeHeader: t.Path, AfterHeader: t.Path}
		// Plays read this key without --diff too.
		call.Result["diff"] = diff
		return conf.Plan(call.Host, file.File{})
	}))
	fileoption.Describe(call.Host, call.Result, t.Path)
	return err
}

func (t *knownHostsTask) edit(conf *conffile.File) {
	// same ignores the comment, and the salt of a hash.
	same := func(wanted hostKey) func(string) bool {
		return func(line string) bool {
			key, _ := parseHostKey(line)
			return key.marker == wanted.marker && key.kind == wanted.kind && key.data == wanted.data &&
				(key.hosts == wanted.hosts || (key.isHashed() && wanted.isHashed() && key.isFor(t.Name)))
		}
	}
	// owned reports a plain key of this server. A line with wildcards is for other servers too.
	owned := func(line string) (hostKey, bool) {
		key, isKey := parseHostKey(line)
		return key, isKey && key.marker == "" && key.isFor(t.Name) && !strings.ContainsAny(key.hosts, "*?")
	}
	if t.Key == "" {
		conf.Delete(func(line string) bool { _, is := owned(line); return is })
	}
	for _, wanted := range t.keys {
		outdated := func(line string) bool {
			key, is := owned(line)
			return is && wanted.marker == "" && key.kind == wanted.kind && wanted.isFor(t.Name) &&
				!slices.ContainsFunc(t.keys, func(other hostKey) bool { return same(other)(line) })
		}
		if t.State == "absent" {
			conf.Delete(func(line string) bool { return same(wanted)(line) || outdated(line) })
		} else if conf.Index(same(wanted)) < 0 {
			conf.Delete(outdated)
			conf.Append(wanted.line)
		}
	}
}
