package rpm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/packages/manager"
	"gopack/modules/packages/openpgp"
)

// Key stands in for ansible.builtin.rpm_key.
var Key = &module.Module{
	Name:            "rpm_key",
	Peers:           []string{"ansible.builtin.rpm_key"},
	InterpreterOnly: true,
	Summary:         "Add or remove a key that RPM trusts",
	Description:     []string{"Reads the key itself, so the host needs no `gpg`."},
	Options: option.Table{
		{Name: "key", Required: true, Doc: "The key's URL or its path on the host. For a key that is already there, its ID or fingerprint will do."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether the key is trusted."},
		{Name: "fingerprint", Type: option.List, Elements: option.Str, Doc: "Fingerprints that the file must hold before it is imported."},
		{Name: "validate_certs", Type: option.Bool, Default: true, Doc: "Check the server's certificate."},
	},
	Examples: `
- name: Trust a vendor's key
  ansible.builtin.rpm_key:
    key: https://packages.example.org/key.asc
`,
	Logic: module.Converges(runKey),
}

type keyOptions struct {
	Key, State    string
	Fingerprint   []string
	ValidateCerts bool
}

// read returns the IDs that the task is about, and their keys if it names a file.
func (o *keyOptions) read(h *host.Host) (ids []string, keys []openpgp.Key, err error) {
	if id, isID := openpgp.ParseID(o.Key); isID {
		return []string{id}, nil, nil
	} else if !manager.IsURL(o.Key) && !fileattr.Exists(h.Abs(o.Key)) {
		return nil, nil, fmt.Errorf("Not a valid key %s: it is no URL, key ID or file", o.Key) //nolint:staticcheck // The builtin's words.
	}
	content, err := manager.Read(h, o.Key, o.ValidateCerts)
	if err != nil {
		return nil, nil, fmt.Errorf("failed to fetch key: %w", err)
	}
	if keys, err = openpgp.Read(content); err != nil {
		return nil, nil, fmt.Errorf("Not a public key: %w", err) //nolint:staticcheck // The builtin's words.
	}
	for _, key := range keys {
		ids = append(ids, key.Parts[0].Fingerprint)
	}
	return ids, keys, nil
}

func runKey(call *module.Call, o *keyOptions) error {
	h := call.Host
	ids, keys, err := o.read(h)
	if err != nil {
		return err
	}
	_, err = call.Converge(converge.Resource{Kind: "RPM's", Name: "keys", Scope: "rpm", Plan: func() (*converge.Change, error) {
		trusted, err := trustedKeys(h)
		if err != nil {
			return nil, err
		}
		change := &converge.Change{}
		for i, id := range ids {
			found := slices.DeleteFunc(slices.Clone(trusted), func(key trustedKey) bool { return !key.Has(id) })
			switch {
			case o.State == "absent" && len(found) > 1 && found[0].Parts[0] != found[1].Parts[0]:
				return nil, fmt.Errorf("%s matches more than one key; give the fingerprint", id)
			case o.State == "absent" && len(found) > 0:
				change.Differences.Add(id, "present", "absent")
				change.Steps = append(change.Steps, converge.Command(h, "", found[0].removal()))
			case o.State == "present" && len(found) == 0:
				if err := o.checkFingerprints(keys); err != nil {
					return nil, err
				}
				change.Differences.Add(id, "absent", "present")
				change.Add("", func() error { return importKey(h, keys[i]) })
			}
		}
		return change, nil
	}})
	return err
}

func (o *keyOptions) checkFingerprints(keys []openpgp.Key) error {
	if keys == nil {
		return errors.New("When importing a key, a valid file must be given") //nolint:staticcheck // The builtin's words.
	}
	for _, text := range o.Fingerprint {
		wanted, _ := openpgp.ParseID(text)
		if wanted != "" && (len(wanted) < 40 || !slices.ContainsFunc(keys, func(key openpgp.Key) bool { return key.Has(wanted) })) {
			return fmt.Errorf("The specified fingerprint, '%s', does not match any key fingerprints in the file; its first key is %s", //nolint:staticcheck // The builtin's words.
				wanted, keys[0].Parts[0].Fingerprint)
		}
	}
	return nil
}

// importKey hands rpm the bytes that were checked, and not the file, which may have changed since.
func importKey(h *host.Host, key openpgp.Key) error {
	var files manager.Downloads
	defer files.Remove()
	path, err := files.Save(h, bytes.NewReader(openpgp.Write([]openpgp.Key{key}, true)), ".asc")
	if err == nil {
		_, err = manager.Change(h, "rpm", "--import", path)
	}
	return err
}

// trustedKey is a key in RPM's database, where it has the version of a package.
type trustedKey struct {
	openpgp.Key
	version string
}

// removal tells rpm 6, where the version is the whole fingerprint, from rpm 4.
func (k trustedKey) removal() host.Command {
	if len(k.version) > 8 {
		return manager.Command("rpmkeys", "--delete", k.version)
	}
	return manager.Command("rpm", "--erase", "--allmatches", "gpg-pubkey-"+k.version)
}

func trustedKeys(h *host.Host) (trusted []trustedKey, err error) {
	const separator = "\n=== "
	output, err := manager.Query(h, "rpm", "--query", "--queryformat", separator+"%{VERSION}\n%{DESCRIPTION}", "gpg-pubkey")
	if err != nil && (!manager.Exited(err) || strings.Contains(output.Stderr, "error:")) {
		return nil, fmt.Errorf("cannot read RPM's keys: %w", err)
	}
	for _, entry := range strings.Split(output.Stdout, separator)[1:] {
		version, text, _ := strings.Cut(entry, "\n")
		// A key that we cannot read is not the task's.
		if keys, err := openpgp.Read([]byte(text)); err == nil {
			trusted = append(trusted, trustedKey{keys[0], version})
		}
	}
	return trusted, nil
}
