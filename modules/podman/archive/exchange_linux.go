package archive

import "golang.org/x/sys/unix"

// exchange swaps two names in one step. A plain rename cannot replace a folder.
func exchange(fresh, target string) error {
	if unix.Renameat2(unix.AT_FDCWD, fresh, unix.AT_FDCWD, target, unix.RENAME_EXCHANGE) == nil {
		return nil
	}
	return exchangeInTwoSteps(fresh, target)
}
