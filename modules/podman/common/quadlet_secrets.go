package common

import (
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/module"
)

// MaskQuadlet masks the logins, passphrases and build arguments in the text of a Quadlet file, and returns their values.
// A line that holds one is masked from there to its end.
func MaskQuadlet(text string) (masked string, secrets []string) {
	lines := strings.Split(text, "\n")
	continued := false
	for i, line := range lines {
		start := secretStart(line)
		if continued {
			start = 0
		}
		if start < 0 {
			continue
		}
		continued = strings.HasSuffix(strings.TrimSpace(line), `\`)
		lines[i] = line[:start] + module.Masked
		for word := range strings.FieldsSeq(line[start:]) {
			// The value follows NAME=, USER: or KEY:.
			if at := strings.IndexAny(word, "=:"); at >= 0 && !strings.HasPrefix(word, "--") {
				secrets = append(secrets, strings.Trim(word[at+1:], `"'`))
			}
		}
	}
	return strings.Join(lines, "\n"), secrets
}

// secretStart returns where the first secret of a line begins, or -1.
func secretStart(line string) int {
	if key, _, found := strings.Cut(line, "="); found && slices.Contains([]string{"Creds", "BuildArg", "DecryptionKey"}, strings.TrimSpace(key)) {
		return len(key) + 1
	}
	start := -1
	for _, flag := range []string{"--creds ", "--creds=", "--build-arg ", "--build-arg=", "--decryption-key ", "--decryption-key="} {
		if at := strings.Index(line, flag); at >= 0 && (start < 0 || at < start) {
			start = at + len(flag)
		}
	}
	return start
}

// MaskQuadletDiff masks both sides of the diff of a Quadlet file.
func MaskQuadletDiff(diff *converge.Diff) {
	for _, side := range []*any{&diff.Before, &diff.After} {
		if text, isText := (*side).(string); isText {
			*side, _ = MaskQuadlet(text)
		}
	}
}
