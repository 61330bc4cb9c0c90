package debian

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
	"gopack/internal/value"
	"gopack/modules/packages/manager"
	"gopack/modules/packages/openpgp"
)

func field(name string, kind option.Type, doc string) option.Option {
	row := option.Option{Name: name, Type: kind, Forwarded: true, Doc: doc}
	if kind == option.List {
		row.Elements = option.Str
	}
	return row
}

// deb822Fields are the options that become fields of the file. sources.list(5) describes each.
var deb822Fields = option.Table{
	{Name: "name", Required: true, Doc: "The repository's name, after which its files are named."},
	{Name: "types", Type: option.List, Elements: option.Str, Default: []string{"deb"}, Choices: []string{"deb", "deb-src"}, Forwarded: true,
		Doc: "Whether to use its packages, their sources, or both."},
	field("uris", option.List, "The repository's addresses."),
	field("suites", option.List, "Its releases. One that ends in a slash is a folder, and takes no components."),
	field("components", option.List, "Its parts, such as `main`."),
	field("architectures", option.List, "The architectures to fetch lists for."),
	{Name: "signed_by", Doc: "The key that signs it: a URL, a path on the host, fingerprints, or the key's text. A download is kept in `/etc/apt/keyrings`."},
	field("enabled", option.Bool, "Whether apt uses it."),
	field("trusted", option.Bool, "Trust it, or distrust it, whatever its signature says."),
	field("include", option.List, "Take only these packages from it."),
	field("exclude", option.List, "Do not take these packages from it."),
	field("languages", option.List, "The languages to fetch descriptions in."),
	field("targets", option.List, "The kinds of list to fetch."),
	field("pdiffs", option.Bool, "Fetch only the changes to a list."),
	field("by_hash", option.Bool, "Ask for a list by its checksum."),
	field("inrelease_path", option.Str, "Where its `InRelease` file is, if that has another name."),
	field("check_date", option.Bool, "Check the dates of its release file."),
	field("check_valid_until", option.Bool, "Refuse a release file that has run out."),
	field("date_max_future", option.Int, "How many seconds ahead the release file's date may be."),
	field("allow_insecure", option.Bool, "Use it even without a signature."),
	field("allow_weak", option.Bool, "Use it even with a weak signature."),
	field("allow_downgrade_to_insecure", option.Bool, "Go on using it if it stops being signed."),
}

// Deb822 stands in for ansible.builtin.deb822_repository.
var Deb822 = &module.Module{
	Name:            "deb822_repository",
	Peers:           []string{"ansible.builtin.deb822_repository"},
	InterpreterOnly: true,
	Summary:         "Write or remove one of apt's `.sources` files, with its key",
	Description:     []string{"Owns the whole file. It does not update apt's lists."},
	Options: slices.Concat(deb822Fields, option.Table{
		{Name: "state", Default: "present", Choices: []string{"present", "absent"}, Doc: "Whether the file and its key exist."},
		{Name: "mode", Type: option.Raw, Default: "0644", Doc: "The file's permissions."},
		{Name: "install_python_debian", Type: option.Bool, Default: false, Forwarded: true,
			Doc: "Allows the Python module to install `python3-debian`. gopack never needs it."},
	}),
	Rules: []option.Rule{option.Exclusive("exclude", "include")},
	Examples: `
- name: Add a vendor's repository
  ansible.builtin.deb822_repository:
    name: example
    uris: https://packages.example.org/debian
    suites: stable
    components: main
    signed_by: https://packages.example.org/key.asc
`,
	Returns: fileoption.WithReturns([]module.Return{
		{Name: "repo", Type: option.Str, Doc: "The file's content."},
		{Name: "dest", Type: option.Str, Doc: "The file's path."},
		{Name: "key_filename", Type: option.Str, Doc: "The path of the key, if it is in a file."},
	}),
	Logic: module.Converges(runDeb822),
}

type deb822Task struct {
	Name, State, SignedBy string
	Mode                  any

	call *module.Call
}

func (t *deb822Task) Validate() error {
	if t.Name == "" || strings.Contains(t.Name, "/") {
		return fmt.Errorf("%q cannot be the name of a file", t.Name)
	}
	return manager.OneLine("name", t.Name)
}

func (t *deb822Task) sourcesPath(slug string) string {
	return t.call.Host.Path("/etc/apt/sources.list.d/" + slug + ".sources")
}

// slug names the files. Up to ansible-core 2.20 it lost all but letters, digits and dashes, and such a file keeps its name.
func (t *deb822Task) slug() string {
	old := regexp.MustCompile(`[_\s]+`).ReplaceAllString(strings.ToLower(t.Name), "-")
	old = regexp.MustCompile(`[^a-z0-9-]`).ReplaceAllString(old, "")
	if t.call.Core() <= 20 || fileattr.Exists(t.sourcesPath(old)) {
		return old
	}
	return strings.ReplaceAll(t.Name, " ", "-")
}

func runDeb822(call *module.Call, t *deb822Task) (err error) {
	t.call = call
	slug := t.slug()
	path, keyStem := t.sourcesPath(slug), call.Host.Path("/etc/apt/keyrings/"+slug)
	call.Result["dest"], call.Result["repo"], call.Result["key_filename"] = path, nil, nil
	files := []file.File{{Path: path, Absent: true}, {Path: keyStem + ".asc", Absent: true}, {Path: keyStem + ".gpg", Absent: true}}
	if t.State == "absent" {
		call.Result["key_filename"] = keyStem + ".gpg"
	} else if files, err = t.wanted(path, keyStem); err != nil {
		return err
	}
	_, err = call.Converge(sourcesResource(func() (*converge.Change, error) {
		change := &converge.Change{}
		for _, wanted := range files {
			if wanted.Absent && fileattr.Follow(wanted.Path) != wanted.Path {
				change.Add("", func() error { return os.Remove(wanted.Path) })
				continue
			}
			wanted.Path, wanted.Secret = fileattr.Follow(wanted.Path), strings.HasSuffix(wanted.Path, ".gpg")
			wanted.DirPerm, wanted.Undoable = 0o755, true
			edit, err := wanted.Plan(call.Host)
			if err != nil {
				return nil, err
			}
			change.Include(edit)
		}
		return change, nil
	}))
	fileoption.Describe(call.Host, call.Result, path)
	return err
}

// wanted returns the key's file, if there is one to write, and then the sources.
func (t *deb822Task) wanted(path, keyStem string) (files []file.File, err error) {
	h := t.call.Host
	switch info, err := os.Stat(t.SignedBy); {
	case err == nil && !info.IsDir():
		t.call.Result["key_filename"] = t.SignedBy
	case openpgp.IsArmored([]byte(t.SignedBy)):
		if _, err := openpgp.Read([]byte(t.SignedBy)); err != nil {
			return nil, fmt.Errorf("cannot use signed_by: %w", err)
		}
	case manager.IsURL(t.SignedBy):
		key := file.File{Path: keyStem + ".gpg"}
		if key.Content, err = manager.Read(h, t.SignedBy, true); err == nil {
			_, err = openpgp.Read(key.Content)
		}
		if err != nil {
			return nil, fmt.Errorf("Could not fetch signed_by key: %w", err) //nolint:staticcheck // The builtin's words.
		}
		if openpgp.IsArmored(key.Content) {
			key.Path = keyStem + ".asc"
		}
		key.Attributes, _ = modeOf(h, "0644")
		files, t.SignedBy, t.call.Result["key_filename"] = append(files, key), key.Path, key.Path
	}
	if !t.call.Args.Has("uris") || !t.call.Args.Has("suites") {
		t.call.Warn("apt will refuse %s, because it lacks uris or suites.", path)
	}
	text := t.paragraph()
	t.call.Result["repo"] = text
	attributes, err := modeOf(h, t.Mode)
	return append(files, file.File{Path: path, Content: []byte(text), Attributes: attributes}), err
}

// paragraph writes the fields as the builtin does, so that each finds the other's file unchanged.
func (t *deb822Task) paragraph() string {
	var text strings.Builder
	rows := slices.SortedFunc(slices.Values(deb822Fields), func(a, b option.Option) int { return strings.Compare(a.Name, b.Name) })
	for _, row := range rows {
		var content string
		switch v := t.call.Args.Value(row.Name).(type) {
		case nil:
			continue
		case bool:
			content = map[bool]string{true: "yes", false: "no"}[v]
		case []any:
			content = strings.Join(t.call.Args.Strings(row.Name), " ")
		default:
			content = value.Str(v)
		}
		if row.Name == "signed_by" {
			content = t.SignedBy
		}
		text.WriteString(fieldName(row.Name) + ":" + fieldValue(content) + "\n")
	}
	return text.String()
}

func fieldName(option string) string {
	switch option {
	case "name":
		return "X-Repolib-Name"
	case "uris":
		return "URIs"
	}
	words := strings.Split(option, "_")
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "-")
}

// fieldValue indents a value of several lines, so none of them can begin a field or a paragraph.
func fieldValue(content string) string {
	if !strings.Contains(content, "\n") {
		return strings.Join(manager.When(content != "", "", content), " ")
	}
	var folded strings.Builder
	for line := range strings.Lines(strings.TrimSpace(content)) {
		if line = strings.TrimSpace(line); line == "" {
			line = "."
		}
		folded.WriteString("\n    " + line)
	}
	return folded.String()
}
