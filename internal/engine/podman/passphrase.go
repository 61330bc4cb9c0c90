package podman

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"gopack/internal/host"
)

// movePassphrases takes the passphrase of each --decryption-key off the command line, where every user
// could read it, and hands it over in a file that has no name. Podman reads `KEY:file=PATH`.
func movePassphrases(h *host.Host, command *host.Command) (closeFiles func(), err error) {
	const flag = "--decryption-key"
	var files []*os.File
	closeFiles = func() {
		for _, file := range files {
			_ = file.Close()
		}
	}
	command.Argv = slices.Clone(command.Argv)
	for i, word := range command.Argv {
		if !strings.HasPrefix(word, flag+"=") && (i == 0 || command.Argv[i-1] != flag) {
			continue
		}
		key, _, _ := strings.Cut(word, ":")
		passphrase := PassphraseOf(strings.TrimPrefix(word, flag+"="))
		if passphrase == "" {
			continue
		}
		file, err := NamelessFile(h, []byte(passphrase))
		if err != nil {
			return closeFiles, fmt.Errorf("cannot hand the key's passphrase to Podman: %w", err)
		}
		const firstInherited = 3
		command.Argv[i] = fmt.Sprintf("%s:file=/proc/self/fd/%d", key, firstInherited+len(command.Files))
		files, command.Files = append(files, file), append(command.Files, file)
	}
	return closeFiles, nil
}

// NamelessFile holds content in a file that has no name, so that not even a kill leaves it behind.
func NamelessFile(h *host.Host, content []byte) (*os.File, error) {
	dir, exists := h.RuntimeDir()
	if !exists {
		dir = "/dev/shm"
	}
	file, err := os.CreateTemp(dir, "gopack-")
	if err != nil {
		// Unlike those folders, this one may be on a disk.
		file, err = os.CreateTemp("", "gopack-")
	}
	if err != nil {
		return nil, err
	}
	if err = os.Remove(file.Name()); err == nil {
		_, err = file.WriteAt(content, 0)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}
