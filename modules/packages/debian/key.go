package debian

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gopack/internal/converge"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/packages/manager"
	"gopack/modules/packages/openpgp"
)

// Key stands in for ansible.builtin.apt_key.
var Key = &module.Module{
	Name:            "apt_key",
	Peers:           []string{"ansible.builtin.apt_key"},
	InterpreterOnly: true,
	Summary:         "Add or remove a key that apt trusts",
	Description:     []string{"Reads and writes the keyrings itself, so it also works on a host that has no `apt-key` or `gpg`."},
	Options: option.Table{
		{Name: "id", Doc: "The key's fingerprint or ID. With it, a key that is there is not fetched again, and another key is refused."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether the key is trusted."},
		{Name: "url", Doc: "Where to download the key."},
		{Name: "file", Type: option.Path, Doc: "A file on the host that holds the key."},
		{Name: "data", Doc: "The key, in its text form."},
		{Name: "keyserver", Doc: "A keyserver to ask for `id`."},
		{Name: "keyring", Type: option.Path,
			Doc: "The keyring to change. Unset, a key goes to `/etc/apt/trusted.gpg`, or from apt 3 to a file of its own in `trusted.gpg.d`."},
		{Name: "validate_certs", Type: option.Bool, Default: true, Doc: "Check the server's certificate."},
	},
	Rules: []option.Rule{option.Exclusive("data", "file", "keyserver", "url")},
	Examples: `
- name: Trust a vendor's key
  ansible.builtin.apt_key:
    url: https://packages.example.org/key.asc
    keyring: /etc/apt/keyrings/example.gpg
`,
	Returns: []module.Return{
		{Name: "id", Type: option.Str, Doc: "The `id` option, or the ID of the first key in the source."},
		{Name: "key_id", Type: option.Str, Doc: "The same in upper case, without `0x`."},
		{Name: "fp", Type: option.Str, Doc: "Its last 16 digits."},
		{Name: "short_id", Type: option.Str, Doc: "Its last 8 digits."},
		{Name: "before", Type: option.List, Doc: "The IDs of the keys that were trusted."},
		{Name: "after", Type: option.List, When: "a keyring was written", Doc: "The IDs of the keys that are trusted now."},
	},
	Logic: module.Converges(runKey),
}

type keyTask struct {
	ID, State, URL, File, Data, Keyserver, Keyring string
	ValidateCerts                                  bool

	call *module.Call
	// id is ID, as openpgp takes it. keys is the source's keys, once they are fetched.
	id   string
	keys []openpgp.Key
}

func runKey(call *module.Call, t *keyTask) error {
	t.call = call
	if t.ID == "" && t.Keyserver != "" {
		return errors.New("Missing key_id, required with keyserver.") //nolint:staticcheck // The builtin's words.
	} else if t.ID == "" {
		if err := t.fetch(); err != nil {
			return err
		}
		t.ID = t.keys[0].Parts[0].ID
	}
	var valid bool
	if t.id, valid = openpgp.ParseID(t.ID); !valid {
		return fmt.Errorf("Invalid key_id: %s is not 8, 16 or more hexadecimal digits", t.ID) //nolint:staticcheck // The builtin's words.
	}
	call.Result["id"], call.Result["key_id"], call.Result["fp"], call.Result["short_id"] = t.ID, t.id, last(t.id, 16), last(t.id, 8)
	outcome, err := call.Converge(sourcesResource(t.plan))
	if err != nil || !outcome.Ran {
		return err
	}
	rings, err := readKeyrings(call.Host, t.Keyring)
	call.Result["after"] = t.list(rings)
	return err
}

func last(text string, count int) string { return text[max(0, len(text)-count):] }

func (t *keyTask) list(rings keyrings) []string {
	ids := []string{}
	for _, part := range rings.valid(t.call.Host.Now()) {
		ids = append(ids, last(part.ID, len(t.id)))
	}
	return ids
}

func (t *keyTask) plan() (*converge.Change, error) {
	h := t.call.Host
	rings, err := readKeyrings(h, t.Keyring)
	if err != nil {
		return nil, err
	}
	t.call.Result["before"] = t.list(rings)
	if t.State == "absent" {
		if rings.remove(t.id); rings.trusts(t.id, h.Now()) {
			return nil, fmt.Errorf("%s is a subkey; give the ID of its primary key", t.id)
		}
		return rings.plan(h)
	}
	// A source that is at hand is looked at whole, since a vendor's file may have gained a key.
	distrusted := func(key openpgp.Key) bool { return !rings.trusts(key.Parts[0].Fingerprint, h.Now()) }
	if rings.trusts(t.id, h.Now()) && !slices.ContainsFunc(t.keys, distrusted) {
		return nil, nil
	}
	if t.keys == nil {
		if err := t.fetch(); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(t.keys, func(key openpgp.Key) bool { return key.Has(t.id) }) {
		return nil, fmt.Errorf("the key that was given is %s, not %s", t.keys[0].Parts[0].Fingerprint, t.id)
	}
	if given := (keyrings{{keys: t.keys}}); len(given.valid(h.Now())) == 0 {
		return nil, fmt.Errorf("the key %s has expired; its owner must publish a renewed one", t.id)
	}
	path := h.Path(trustedParts + "/" + t.keys[0].Parts[0].ID + ".gpg")
	if t.Keyring != "" {
		path = h.Abs(t.Keyring)
	} else if readsTrustedFile(h) {
		path = h.Path(trustedFile)
	}
	if rings, err = rings.add(path, t.keys); err != nil {
		return nil, err
	}
	return rings.plan(h)
}

func (t *keyTask) fetch() (err error) {
	content := []byte(t.Data)
	switch source := cmp.Or(t.URL, t.File); {
	case t.Keyserver != "":
		t.keys, err = receiveKey(t.call.Host, t.Keyserver, t.id, t.ValidateCerts)
		return err
	case source != "":
		if content, err = manager.Read(t.call.Host, source, t.ValidateCerts); err != nil {
			return fmt.Errorf("Failed to download key: %w", err) //nolint:staticcheck // The builtin's words.
		}
	case t.Data == "":
		return errors.New("there is no key to go by: give url, file, data or keyserver, or id to remove one")
	}
	if t.keys, err = openpgp.Read(content); err != nil {
		return fmt.Errorf("Unable to extract key: %w", err) //nolint:staticcheck // The builtin's words.
	}
	return nil
}
