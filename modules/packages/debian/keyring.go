package debian

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/rollout/file"
	"gopack/modules/packages/manager"
	"gopack/modules/packages/openpgp"
)

const (
	trustedFile  = "/etc/apt/trusted.gpg"
	trustedParts = "/etc/apt/trusted.gpg.d"
)

type keyring struct {
	old    file.Snapshot
	keys   []openpgp.Key
	edited bool
}

type keyrings []*keyring

func readKeyring(path string) (*keyring, error) {
	old, err := file.Read(fileattr.Follow(path))
	if err != nil {
		return nil, err
	}
	keys, err := openpgp.ReadRing(old.Content)
	if err != nil {
		return nil, fmt.Errorf("cannot read the keyring %s: %w", path, err)
	}
	return &keyring{old: old, keys: keys}, nil
}

// readKeyrings returns the named keyring, or else all that apt trusts for every source.
func readKeyrings(h *host.Host, named string) (rings keyrings, err error) {
	if named != "" {
		ring, err := readKeyring(h.Abs(named))
		return keyrings{ring}, err
	}
	parts, _ := filepath.Glob(h.Path(trustedParts) + "/*")
	for _, path := range append(manager.When(readsTrustedFile(h), h.Path(trustedFile)), parts...) {
		// Like apt, we pass over a file that is no keyring.
		if suffix := filepath.Ext(path); suffix == ".gpg" || suffix == ".asc" {
			if ring, err := readKeyring(path); err == nil {
				rings = append(rings, ring)
			}
		}
	}
	return rings, nil
}

// readsTrustedFile is false from apt 3, which dropped trusted.gpg together with apt-key.
func readsTrustedFile(h *host.Host) bool { return h.Has("apt-key") }

// valid returns the keys and subkeys that have not expired.
func (rings keyrings) valid(now time.Time) (parts []openpgp.Part) {
	expired := func(part openpgp.Part) bool { return !part.Expires.IsZero() && part.Expires.Before(now) }
	for _, ring := range rings {
		for _, key := range ring.keys {
			if !expired(key.Parts[0]) {
				parts = append(parts, slices.DeleteFunc(slices.Clone(key.Parts), expired)...)
			}
		}
	}
	return parts
}

func (rings keyrings) trusts(id string, now time.Time) bool {
	return slices.ContainsFunc(rings.valid(now), func(part openpgp.Part) bool { return part.Is(id) })
}

// add puts the keys in the keyring at path, each in the place of an older copy of itself.
func (rings keyrings) add(path string, keys []openpgp.Key) (keyrings, error) {
	at := slices.IndexFunc(rings, func(ring *keyring) bool { return ring.old.Path == fileattr.Follow(path) })
	if at < 0 {
		ring, err := readKeyring(path)
		if err != nil {
			return nil, err
		}
		at, rings = len(rings), append(rings, ring)
	}
	ring := rings[at]
	for _, key := range keys {
		i := slices.IndexFunc(ring.keys, func(old openpgp.Key) bool { return old.Parts[0].Is(key.Parts[0].Fingerprint) })
		if i < 0 {
			ring.keys, ring.edited = append(ring.keys, key), true
		} else if !bytes.Equal(ring.keys[i].Raw, key.Raw) {
			ring.keys[i], ring.edited = key, true
		}
	}
	return rings, nil
}

func (rings keyrings) remove(id string) {
	for _, ring := range rings {
		count := len(ring.keys)
		ring.keys = slices.DeleteFunc(ring.keys, func(key openpgp.Key) bool { return key.Parts[0].Is(id) })
		ring.edited = len(ring.keys) < count
	}
}

func (rings keyrings) plan(h *host.Host) (*converge.Change, error) {
	change := &converge.Change{}
	for _, ring := range rings {
		if !ring.edited {
			continue
		}
		path := ring.old.Path
		wanted := file.File{
			Path: path, Content: openpgp.Write(ring.keys, strings.HasSuffix(path, ".asc")), DirPerm: 0o755, Undoable: true,
			Absent: len(ring.keys) == 0 && filepath.Dir(path) == h.Path(trustedParts),
		}
		if !ring.old.Exists {
			// apt reads keys as a user of its own, whatever the umask was.
			wanted.Attributes, _ = modeOf(h, "0644")
		}
		edit, err := wanted.PlanFrom(h, ring.old)
		if err != nil {
			return nil, err
		}
		change.Steps = append(change.Steps, edit.Steps...)
	}
	return change, nil
}

// receiveKey asks a keyserver for a key. It drops any other that the server sends along.
func receiveKey(h *host.Host, server, id string, verify bool) ([]openpgp.Key, error) {
	if !manager.IsURL(server) {
		server = "hkp://" + server
	}
	address, err := url.Parse(server)
	if err != nil {
		return nil, fmt.Errorf("%s is not the address of a keyserver", server)
	}
	if address.Scheme == "hkp" && address.Port() == "" {
		address.Host = net.JoinHostPort(address.Hostname(), "11371")
	}
	address.Scheme = strings.Replace(address.Scheme, "hkp", "http", 1)
	address.Path, address.RawQuery = "/pks/lookup", "op=get&options=mr&search=0x"+id
	answer, err := manager.Read(h, address.String(), verify)
	var keys []openpgp.Key
	if err == nil {
		keys, err = openpgp.Read(answer)
	}
	if keys = slices.DeleteFunc(keys, func(key openpgp.Key) bool { return !key.Has(id) }); err == nil && len(keys) == 0 {
		err = errors.New("it sent another key")
	}
	if err != nil {
		return nil, fmt.Errorf("Error fetching key %s from keyserver %s: %w", id, address.Host, err) //nolint:staticcheck // The builtin's words.
	}
	return keys, nil
}
