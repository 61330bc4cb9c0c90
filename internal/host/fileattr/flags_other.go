//go:build !linux

package fileattr

import (
	"os"
	"syscall"
)

func getFlags(*os.File) (Flags, error) { return 0, syscall.ENOTSUP }

func setFlags(*os.File, Flags) error { return syscall.ENOTSUP }

func getGeneration(*os.File) (uint32, error) { return 0, syscall.ENOTSUP }
