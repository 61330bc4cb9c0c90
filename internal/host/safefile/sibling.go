package safefile

import (
	"path/filepath"
	"strings"
)

// IsHelperOf reports whether path has the name of the lock or of the half-written file that are kept beside target.
func IsHelperOf(path, target string) bool {
	return strings.HasPrefix(filepath.Base(path), filepath.Base(siblingName(target, ".gopack-")))
}
