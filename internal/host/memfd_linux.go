package host

import (
	"os"

	"golang.org/x/sys/unix"
)

// namelessFile lives in memory, so it also works on a full disk.
func namelessFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("output", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "output"), nil
}
