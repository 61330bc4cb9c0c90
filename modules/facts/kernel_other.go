//go:build !linux

package facts

import "errors"

// Facts are gathered only on Linux. These let the binary compile for controllers.

func readNetwork() (networkState, error) { return networkState{}, errors.ErrUnsupported }

func fileSystemSize(string) facts { return nil }
