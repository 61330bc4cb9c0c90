package podman

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// movePassphrases takes the passphrase of each --decryption-key off the command line, where every user
// could read it, and hands it over in a file that has no name. Podman reads `KEY:file=PATH`.
func (in *invocation) movePassphrases() (closeFiles func(), err error) {
	const flag = "--decryption-key"
	var files []*os.File
	closeFiles = func() {
		for _, file := range files {
			_ = file.Close()
		}
	}
	in.args = slices.Clone(in.args)
	for i, word := range in.args {
		if !strings.HasPrefix(word, flag+"=") && (i == 0 || in.args[i-1] != flag) {
			continue
		}
		key, passphrase, found := strings.Cut(word, ":")
		if !found || strings.TrimPrefix(key, flag+"=") == "provider" || strings.HasPrefix(passphrase, "file=") {
			continue
		}
		file, err := namelessFile([]byte(strings.TrimPrefix(passphrase, "pass=")))
		if err != nil {
			return closeFiles, fmt.Errorf("cannot hand the key's passphrase to Podman: %w", err)
		}
		const firstInherited = 3
		in.args[i] = fmt.Sprintf("%s:file=/proc/self/fd/%d", key, firstInherited+len(in.inherit))
		files, in.inherit = append(files, file), append(in.inherit, file)
	}
	return closeFiles, nil
}
