//go:build !linux

package system

import (
	"gopack/internal/host"
	"gopack/internal/module"
)

func findMount(*host.Host, string) (*mountEntry, error) {
	return nil, module.NotServed("gopack manages mounts on Linux only")
}
