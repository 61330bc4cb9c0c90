package podman

import (
	"slices"
	"strings"

	"gopack/internal/python/shellwords"
)

// FlagValues returns the values that the words give a long flag. It needs no grammar, so unknown flags do not disturb it.
func FlagValues(words []string, flag string) (values []string) {
	for i, word := range words {
		if text, joined := strings.CutPrefix(word, flag+"="); joined {
			values = append(values, text)
		} else if word == flag && i+1 < len(words) {
			values = append(values, words[i+1])
		}
	}
	return values
}

// PassphraseOf returns the passphrase in a value of --decryption-key, or "" if it has none or only says where to find one.
func PassphraseOf(key string) string {
	path, passphrase, _ := strings.Cut(key, ":")
	if path == "provider" || strings.HasPrefix(passphrase, "file=") || strings.HasPrefix(passphrase, "fd=") {
		return ""
	}
	return strings.TrimPrefix(passphrase, "pass=")
}

// PasswordsIn returns the passwords that arguments give to --creds and --decryption-key.
// An item may also hold several arguments, or be a line of a Quadlet file.
func PasswordsIn(items []string) (passwords []string) {
	if text := strings.Join(items, " "); !strings.Contains(text, "reds") && !strings.Contains(text, "ecryption") {
		return nil
	}
	asFlags := strings.NewReplacer("PodmanArgs=", "", "Creds=", "--creds=", "DecryptionKey=", "--decryption-key=")
	var split []string
	for _, item := range items {
		words, err := shellwords.Split(asFlags.Replace(item))
		if err != nil {
			words = strings.Fields(asFlags.Replace(item))
		}
		split = append(split, words...)
	}
	for _, words := range [][]string{items, split} {
		for _, login := range FlagValues(words, "--creds") {
			_, password, _ := strings.Cut(login, ":")
			passwords = append(passwords, password)
		}
		for _, key := range FlagValues(words, "--decryption-key") {
			passwords = append(passwords, PassphraseOf(key))
		}
	}
	return slices.DeleteFunc(passwords, func(password string) bool { return password == "" })
}
