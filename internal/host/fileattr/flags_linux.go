package fileattr

import (
	"os"

	"golang.org/x/sys/unix"
)

func getFlags(file *os.File) (Flags, error) {
	flags, err := unix.IoctlGetUint32(int(file.Fd()), unix.FS_IOC_GETFLAGS)
	return Flags(flags), err
}

func setFlags(file *os.File, flags Flags) error {
	return unix.IoctlSetPointerInt(int(file.Fd()), unix.FS_IOC_SETFLAGS, int(flags))
}

func getGeneration(file *os.File) (uint32, error) {
	// FS_IOC_GETVERSION, which x/sys lacks, differs from FS_IOC_GETFLAGS only in its letter.
	const getVersion = unix.FS_IOC_GETFLAGS + ('v'-'f')<<8
	return unix.IoctlGetUint32(int(file.Fd()), getVersion)
}
