package journal

import (
	"encoding/json"
	"os"
	"path/filepath"

	"gopack/internal/host"
)

// ReadFormat1 reads into saved the file that release 0.1 kept during a replacement. It returns
// the file's path, or "" if there is none that can be read. The suffix is ".json" or ".note".
func ReadFormat1(h *host.Host, key host.Key, suffix string, saved any) (path string) {
	path = filepath.Join(h.LockDir(), "container-"+key.Digest()+suffix)
	content, err := os.ReadFile(path)
	if err != nil || host.CheckPrivateDir(filepath.Dir(path)) != nil || json.Unmarshal(content, saved) != nil {
		return ""
	}
	return path
}
