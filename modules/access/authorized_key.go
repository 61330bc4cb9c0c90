package access

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/httpclient"
	"gopack/internal/module"
	"gopack/internal/module/conffile"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
)

// AuthorizedKey stands in for ansible.posix.authorized_key.
var AuthorizedKey = &module.Module{
	Name: "authorized_key", Peers: []string{"ansible.posix.authorized_key"}, InterpreterOnly: true,
	Summary:     "Add or remove the SSH keys that a user logs in with",
	Description: []string{"A key is known by its data. Every key is read before the file is replaced, in one step."},
	Options: option.Table{
		{Name: "user", Required: true, Doc: "The user, who also owns the file."},
		{Name: "key", Required: true, Doc: "Public keys, one on each line, or an `https://`, `http://` or `file://` URL of such lines."},
		stateOption("Whether the file has the keys."),
		{Name: "exclusive", Type: option.Bool, Default: false, Doc: "Remove every other line of the file."},
		{Name: "key_options", Doc: "Options for each key, such as `restrict,from=\"10.0.0.0/8\"`, in place of its own."},
		{Name: "comment", Doc: "A comment for each key, in place of its own."},
		{Name: "path", Type: option.Path, Doc: "The file. Unset, it is `.ssh/authorized_keys` in the user's home."},
		{Name: "manage_dir", Type: option.Bool, Default: true, Doc: "With each change, give the file's folder to the user, with mode 0700. Turn it off for a shared folder."},
		{Name: "follow", Type: option.Bool, Default: false, Doc: "If the file is a symbolic link, edit its target and do not replace the link."},
		{Name: "validate_certs", Type: option.Bool, Default: true, Doc: "Check the certificate of the server of `key`."},
	},
	Examples: `
- name: Let the operators in
  ansible.posix.authorized_key:
    user: core
    key: "{{ lookup('file', 'operators.pub') }}"
`,
	Returns: []module.Return{
		{Name: "keyfile", Type: option.Str, Doc: "The file's path."},
		{Name: "user", Type: option.Str, Doc: "The `user` option."},
		{Name: "key", Type: option.Str, Doc: "The `key` option."},
		{Name: "state", Type: option.Str, Doc: "The `state` option, or `file` if `path` is set and exists."},
		{Name: "exclusive", Type: option.Bool, Doc: "The `exclusive` option."},
		{Name: "key_options", Type: option.Str, Doc: "The `key_options` option."},
		{Name: "comment", Type: option.Str, Doc: "The `comment` option."},
		{Name: "path", Type: option.Str, Doc: "The `path` option."},
		{Name: "manage_dir", Type: option.Bool, Doc: "The `manage_dir` option."},
		{Name: "follow", Type: option.Bool, Doc: "The `follow` option."},
		{Name: "validate_certs", Type: option.Bool, Doc: "The `validate_certs` option."},
	},
	Logic: module.Converges(manageAuthorizedKeys),
}

// maxKeyList limits the keys that are fetched from a URL.
const maxKeyList = 16 << 20

type authorizedKeyTask struct {
	User, Key, State, Path                      string
	KeyOptions, Comment                         *string
	Exclusive, ManageDir, Follow, ValidateCerts bool

	host    *host.Host
	keys    []publicKey
	keyFile string
	owner   fileattr.Wanted
}

func (t *authorizedKeyTask) Validate() error {
	if err := conffile.OneLine(map[string]*string{"key_options": t.KeyOptions, "comment": t.Comment}); err != nil || t.KeyOptions == nil {
		return err
	}
	*t.KeyOptions = strings.TrimSpace(*t.KeyOptions)
	if words, closed := splitUnquoted(*t.KeyOptions, " \t"); t.State == "present" && (len(words) > 1 || !closed) {
		return errors.New("key_options has an open quote, or a space outside quotes, so sshd would refuse the key")
	}
	return nil
}

func manageAuthorizedKeys(call *module.Call, t *authorizedKeyTask) error {
	t.host = call.Host
	if err := t.readKeys(call); err != nil {
		return err
	}
	if err := t.findFile(call); err != nil {
		return err
	}
	for _, name := range []string{"user", "key", "state", "exclusive", "key_options", "comment", "path", "manage_dir", "follow", "validate_certs"} {
		call.Result[name] = call.Args.Value(name)
	}
	call.Result["keyfile"] = t.keyFile
	// The lock is beside the file, so the folder has to be there first.
	if dir := filepath.Dir(t.keyFile); !fileattr.IsDir(dir) && t.State == "present" && len(t.keys) > 0 {
		if _, err := call.Converge(converge.Resource{Plan: func() (*converge.Change, error) { return converge.Do(t.makeFolder), nil }}); err != nil {
			return err
		}
	}
	_, err := call.Converge(file.Resource(t.target(), t.plan))
	if t.Path != "" {
		fileoption.Describe(t.host, call.Result, t.Path)
	}
	return err
}

func (t *authorizedKeyTask) readKeys(call *module.Call) error {
	text, err := t.fetchKeys()
	if err != nil {
		return err
	}
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "\n")) {
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); line == "" || line[0] == '#' {
			continue
		}
		key, isKey := parsePublicKey(line)
		if !isKey {
			return fmt.Errorf("invalid key specified: %.80s\nA key has a type, such as ssh-ed25519, and then its data", line)
		}
		if t.State == "present" && !key.isWhole() {
			call.Warn("The data of the %s key %q is damaged or cut short, so sshd will not accept it.", key.kind, key.comment)
		}
		if t.KeyOptions != nil {
			key.options = *t.KeyOptions
		}
		if t.Comment != nil {
			key.comment = *t.Comment
		}
		t.keys = append(t.keys, key)
	}
	return nil
}

func (t *authorizedKeyTask) fetchKeys() (string, error) {
	var source io.ReadCloser
	address, err := url.Parse(strings.TrimSpace(t.Key))
	switch {
	case err != nil || !slices.Contains([]string{"http", "https", "file"}, address.Scheme):
		return t.Key, nil
	case address.Scheme != "file":
		source, err = httpclient.Fetch(t.host, address.String(), t.ValidateCerts)
	case fileattr.IsDir(address.Path):
		return "", fmt.Errorf("Path to a key is a directory and must be a file: %s", address.Path) //nolint:staticcheck // The peer's wording.
	case !fileattr.Exists(address.Path):
		return "", fmt.Errorf("Path to a key file not found: %s", address.Path) //nolint:staticcheck // The peer's wording.
	default:
		source, err = os.Open(address.Path)
	}
	var content []byte
	if err == nil {
		defer source.Close()
		if content, err = io.ReadAll(io.LimitReader(source, maxKeyList+1)); len(content) > maxKeyList {
			err = fmt.Errorf("it is larger than the limit of %d MiB", maxKeyList>>20)
		}
	}
	if err != nil {
		return "", fmt.Errorf("Error getting key from: %s: %w", address.Redacted(), err) //nolint:staticcheck // The peer's wording.
	}
	return string(content), nil
}

//nolint:staticcheck // Plays match the peer's wording.
func (t *authorizedKeyTask) findFile(call *module.Call) error {
	t.keyFile = t.Path
	user, err := t.host.UserByName(t.User)
	switch {
	case err != nil && call.Check && t.Path != "":
		return nil
	case err != nil && call.Check:
		return errors.New("Either user must exist or you must provide full path to key file in check mode")
	case err != nil:
		return fmt.Errorf("Failed to lookup user %s: %w", t.User, err)
	case t.Path == "":
		t.keyFile = filepath.Join(user.Home, ".ssh/authorized_keys")
	}
	t.owner, err = fileattr.Spec{Owner: new(strconv.Itoa(user.UID)), Group: new(strconv.Itoa(user.GID))}.Resolve(t.host)
	return errors.Join(err, checkLink(filepath.Dir(t.keyFile)), checkLink(t.keyFile))
}

// checkLink refuses a user's symbolic link to what is not that user's. Root would give the target, or a copy of it, away.
func checkLink(path string) error {
	link, err := os.Lstat(path)
	if err != nil || !fileattr.IsLink(link) || fileattr.Status(link).Uid == 0 {
		return nil
	}
	target := fileattr.RealPath(path)
	for !fileattr.Exists(target) && target != "/" {
		target = filepath.Dir(target)
	}
	if info, err := os.Stat(target); err != nil || fileattr.Status(info).Uid != fileattr.Status(link).Uid {
		return fmt.Errorf("%s is a user's symbolic link into %s, which belongs to somebody else; remove the link", path, target)
	}
	return nil
}

func (t *authorizedKeyTask) target() string {
	if t.Follow {
		return fileattr.Follow(t.keyFile)
	}
	return t.keyFile
}

func (t *authorizedKeyTask) makeFolder() error {
	dir := filepath.Dir(t.keyFile)
	if !t.ManageDir {
		return os.MkdirAll(dir, 0o777)
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !fileattr.IsDir(dir) {
		return fmt.Errorf("Failed to create directory %s: %w", dir, err) //nolint:staticcheck // The peer's wording.
	}
	fileattr.UsePolicyContext(t.host, dir)
	return nil
}

func (t *authorizedKeyTask) plan() (*converge.Change, error) {
	conf, err := conffile.Read(t.keyFile)
	if errors.Is(err, os.ErrPermission) {
		return nil, fmt.Errorf("Permission denied on file or path for authorized keys file: %s", t.keyFile) //nolint:staticcheck // The peer's wording.
	} else if err != nil {
		return nil, err
	}
	if t.edit(conf); !conf.Changed() {
		return nil, nil
	}
	change := &converge.Change{}
	if t.ManageDir {
		change.Steps = []converge.Step{{Effect: converge.Passive, Do: func() error {
			private := t.owner
			private.Mode = fileattr.ExactMode(0o700)
			_, err := private.Apply(fileattr.Follow(filepath.Dir(t.keyFile)))
			return err
		}}}
	}
	replacement := fileattr.Replacement{Path: t.target()}
	// Only root can give a file away.
	if t.host.UID == 0 {
		replacement.Wanted = t.owner
	}
	replacement.Wanted.Mode = fileattr.ExactMode(0o600)
	change.Add("", func() error {
		_, err := replacement.Run(t.host, strings.NewReader(conf.Text()))
		return err
	})
	change.Diffs = []converge.Diff{{Before: string(conf.Old.Content), After: conf.Text(), BeforeHeader: t.keyFile, AfterHeader: t.target()}}
	return change, nil
}

// edit removes the lines that are not wanted as they are, and then appends the keys that are missing.
func (t *authorizedKeyTask) edit(conf *conffile.File) {
	present := t.State == "present"
	wanted, kept := map[string]publicKey{}, map[string]bool{}
	for _, key := range t.keys {
		wanted[key.data] = key
	}
	conf.Delete(func(line string) bool {
		key, _ := parsePublicKey(line)
		if _, named := wanted[key.data]; !named {
			return present && t.Exclusive
		}
		keep := present && key.equal(wanted[key.data])
		kept[key.data] = kept[key.data] || keep
		return !keep
	})
	for _, key := range t.keys {
		if present && !kept[key.data] {
			conf.Append(wanted[key.data].String())
			kept[key.data] = true
		}
	}
	// sshd does not see a key behind a byte order mark.
	if len(conf.Lines) > 0 {
		if first, _ := parsePublicKey(conf.Lines[0].Text); kept[first.data] {
			conf.Mark = ""
		}
	}
}
