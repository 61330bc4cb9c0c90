package access

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
)

// publicKey is one line of authorized_keys.
type publicKey struct{ options, kind, data, comment string }

func isKeyType(word string) bool {
	word = strings.TrimSuffix(strings.TrimSuffix(word, "@openssh.com"), "-cert-v01")
	return slices.Contains([]string{
		"ssh-ed25519", "ssh-rsa", "ssh-dss", "ssh-xmss", "rsa-sha2-256", "rsa-sha2-512",
		"ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521",
		"sk-ssh-ed25519", "sk-ecdsa-sha2-nistp256", "webauthn-sk-ecdsa-sha2-nistp256",
	}, word)
}

// parsePublicKey reads a line. A comment, and a line with no type or no data, are not keys.
func parsePublicKey(line string) (key publicKey, isKey bool) {
	if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
		return key, false
	}
	// A quote may hide a key type in an option. One that is never closed must not hide the key from removal.
	quoted, _ := splitUnquoted(line, " \t")
	for _, words := range [][]string{quoted, strings.Fields(line)} {
		if at := slices.IndexFunc(words, isKeyType); at >= 0 && at+1 < len(words) {
			return publicKey{strings.Join(words[:at], " "), words[at], words[at+1], strings.Join(words[at+2:], " ")}, true
		}
	}
	return key, false
}

// splitUnquoted splits at the separators that are not between double quotes, and reports whether all quotes are closed.
func splitUnquoted(text, separators string) (parts []string, closed bool) {
	var quoted, escaped bool
	start := 0
	for i, c := range text {
		if c == '"' && !escaped {
			quoted = !quoted
		} else if !quoted && strings.ContainsRune(separators, c) {
			parts, start = append(parts, text[start:i]), i+1
		}
		escaped = c == '\\'
	}
	return slices.DeleteFunc(append(parts, text[start:]), func(part string) bool { return part == "" }), !quoted
}

// String keeps the space before an empty comment, so that the line is the one that the Python module writes.
func (k publicKey) String() string {
	return strings.TrimLeft(k.options+" ", " ") + k.kind + " " + k.data + " " + k.comment
}

// equal ignores the order of the options and the spacing of the comment.
func (k publicKey) equal(other publicKey) bool {
	options := func(key publicKey) []string {
		parts, _ := splitUnquoted(key.options, ",")
		return slices.Sorted(slices.Values(parts))
	}
	return k.kind == other.kind && k.data == other.data && slices.Equal(options(k), options(other)) &&
		slices.Equal(strings.Fields(k.comment), strings.Fields(other.comment))
}

// isWhole reports whether the data is base64 of whole fields, of which the first is a key type. A key that was cut short is not.
func (k publicKey) isWhole() bool {
	blob, err := base64.StdEncoding.DecodeString(k.data)
	if err != nil || len(blob) < 4 || !bytes.HasPrefix(blob[4:], []byte(k.kind)) {
		return false
	}
	// A certificate has numbers between its fields.
	for len(blob) >= 4 && !strings.Contains(k.kind, "-cert-") {
		size := uint64(binary.BigEndian.Uint32(blob)) + 4
		if size >= uint64(len(blob)) {
			return size == uint64(len(blob))
		}
		blob = blob[size:]
	}
	return len(blob) >= 4
}
