package journal

import (
	"os"
	"path/filepath"
	"strings"

	"gopack/internal/host"
)

// Unfinished returns the entries of all the running user's changes that are under way, or were cut off and not yet undone.
func Unfinished(h *host.Host) (entries []Entry) {
	for _, dir := range folders(h) {
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if stem, isOpen := strings.CutSuffix(file.Name(), openSuffix); isOpen {
				// The change may end meanwhile, and a damaged journal still gives its first entries.
				j := &Journal{stem: filepath.Join(dir, stem)}
				_ = j.Read()
				entries = append(entries, j.Entries...)
			}
		}
	}
	return entries
}
