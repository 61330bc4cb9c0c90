// Package openpgp splits a key file into public keys, and tells their fingerprints. It checks no signature: apt and rpm do.
//
// Of go-crypto it uses only the armor. The library's packet reader would bring all its ciphers into the binary,
// and refuses some old keys that a keyring must keep.
package openpgp

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp/armor"
)

const (
	blockType  = "PGP PUBLIC KEY BLOCK"
	blockStart = "-----BEGIN " + blockType + "-----"
)

// Key is a public key, with all that belongs to it.
type Key struct {
	// Raw is the key's packets, as they came.
	Raw []byte
	// Parts holds the primary key, and then its subkeys.
	Parts []Part
}

// Part is a primary key or a subkey.
type Part struct {
	// Fingerprint and ID are hexadecimal, in upper case. ID has 16 digits.
	Fingerprint, ID string
	// Expires is zero for a key that does not expire.
	Expires time.Time

	created, signed uint32
}

// Is reports whether the key goes by this fingerprint, long ID or short ID.
func (p Part) Is(id string) bool {
	return id == p.Fingerprint || len(id) >= 8 && strings.HasSuffix(p.ID, id)
}

// Has reports whether the key or one of its subkeys goes by this fingerprint or ID.
func (k Key) Has(id string) bool {
	return slices.ContainsFunc(k.Parts, func(part Part) bool { return part.Is(id) })
}

// ParseID returns a fingerprint or an ID in the form that Is takes, and whether the text is one.
func ParseID(text string) (string, bool) {
	id := strings.TrimPrefix(strings.ToUpper(strings.Join(strings.Fields(text), "")), "0X")
	return id, (len(id) == 8 || len(id) >= 16) && strings.Trim(id, "0123456789ABCDEF") == ""
}

// IsArmored tells the text form from the binary form.
func IsArmored(content []byte) bool { return bytes.Contains(content, []byte(blockStart)) }

// Read returns the keys of a file in either form. It fails if there is none.
func Read(content []byte) ([]Key, error) {
	keys, err := ReadRing(content)
	if err == nil && len(keys) == 0 {
		err = errors.New("it holds no OpenPGP public key")
	}
	return keys, err
}

// ReadRing is Read for a keyring, which may be empty.
func ReadRing(content []byte) ([]Key, error) {
	if len(content) > 12 && string(content[8:12]) == "KBXf" {
		return nil, errors.New("it is a GnuPG keybox, not a keyring; make one with `gpg --export`")
	}
	if !IsArmored(content) {
		return split(content)
	}
	var packets []byte
	for _, text := range strings.Split(string(content), blockStart)[1:] {
		// A key that was pasted into a playbook may be indented. One from a .sources file has a dot for its empty line.
		lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
		for i := range lines {
			lines[i] = strings.TrimPrefix(strings.TrimSpace(lines[i]), ".")
		}
		block, err := armor.Decode(strings.NewReader(blockStart + strings.Join(lines, "\n") + "\n"))
		if err != nil || !strings.Contains(text, "-----END "+blockType) {
			return nil, errDamaged
		}
		body, err := io.ReadAll(block.Body)
		if err != nil {
			return nil, errDamaged
		}
		packets = append(packets, body...)
	}
	return split(packets)
}

// Write returns a file that holds the keys.
func Write(keys []Key, armored bool) []byte {
	var packets, text bytes.Buffer
	for _, key := range keys {
		packets.Write(key.Raw)
	}
	if !armored || len(keys) == 0 {
		return packets.Bytes()
	}
	// Writing to memory cannot fail.
	encoder, _ := armor.Encode(&text, blockType, nil)
	_, _ = packets.WriteTo(encoder)
	_ = encoder.Close()
	return append(text.Bytes(), '\n')
}

var errDamaged = errors.New("the OpenPGP key is damaged or cut short")

// The kinds of packet, from RFC 9580.
const (
	signaturePacket = 2
	secretKeyPacket = 5
	publicKeyPacket = 6
	subkeyPacket    = 14
)

func split(packets []byte) (keys []Key, err error) {
	for len(packets) > 0 {
		kind, body, rest, ok := nextPacket(packets)
		switch {
		case kind == secretKeyPacket:
			return nil, errors.New("it holds a secret key; give the public key")
		case kind != publicKeyPacket && len(keys) == 0:
			return nil, errors.New("it holds no OpenPGP public key")
		case !ok:
			return nil, errDamaged
		case kind == publicKeyPacket:
			keys = append(keys, Key{})
		}
		key := &keys[len(keys)-1]
		key.Raw = append(key.Raw, packets[:len(packets)-len(rest)]...)
		switch kind {
		case publicKeyPacket, subkeyPacket:
			part, err := readPart(body)
			if err != nil {
				return nil, err
			}
			key.Parts = append(key.Parts, part)
		case signaturePacket:
			key.Parts[len(key.Parts)-1].readExpiry(body, key.Parts[0].ID)
		}
		packets = rest
	}
	return keys, nil
}

func readPart(body []byte) (part Part, err error) {
	if len(body) < 6 {
		return part, errDamaged
	}
	part.created = binary.BigEndian.Uint32(body[1:])
	switch body[0] {
	case 4:
		part.Fingerprint = fmt.Sprintf("%X", sha1.Sum(append(binary.BigEndian.AppendUint16([]byte{0x99}, uint16(len(body))), body...)))
		part.ID = part.Fingerprint[24:]
	case 6:
		part.Fingerprint = fmt.Sprintf("%X", sha256.Sum256(append(binary.BigEndian.AppendUint32([]byte{0x9b}, uint32(len(body))), body...)))
		part.ID = part.Fingerprint[:16]
	default:
		err = fmt.Errorf("it holds an OpenPGP key of version %d; gopack reads versions 4 and 6", body[0])
	}
	return part, err
}
