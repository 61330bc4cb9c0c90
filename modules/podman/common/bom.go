package common

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// CheckNoByteOrderMark refuses an env file or label file that begins with such a mark. A file that cannot be read is left to Podman.
func CheckNoByteOrderMark(paths ...string) error {
	for _, path := range paths {
		// Reading from a pipe would take the bytes away from Podman.
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		file, err := os.Open(path)
		if err != nil {
			continue
		}
		start, _ := io.ReadAll(io.LimitReader(file, 3))
		_ = file.Close()
		for _, mark := range []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"} {
			if strings.HasPrefix(string(start), mark) {
				return fmt.Errorf("%s begins with a byte order mark, which Podman takes for a part of the first name; save it as UTF-8 without one", path)
			}
		}
	}
	return nil
}
