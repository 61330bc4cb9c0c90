//go:build !linux

package host

import (
	"errors"
	"os"
)

func namelessFile() (*os.File, error) { return nil, errors.ErrUnsupported }
