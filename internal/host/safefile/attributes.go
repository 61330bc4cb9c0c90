package safefile

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// KeepAttributes gives the file the owner, mode and extended attributes (ACLs, the SELinux context) of
// the regular file that it replaces, if there is one. Call it after writing, because a write clears the set-ID bits.
func (p *Pending) KeepAttributes() error {
	old, err := p.keepOwnership()
	if old == nil {
		return err
	}
	return p.Chmod(old.Mode())
}

// KeepOwnership is KeepAttributes without the mode, for a caller that sets another.
func (p *Pending) KeepOwnership() error {
	_, err := p.keepOwnership()
	return err
}

func (p *Pending) keepOwnership() (fs.FileInfo, error) {
	old, err := os.Lstat(p.target)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && !old.Mode().IsRegular()) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	owner := old.Sys().(*syscall.Stat_t)
	// EINVAL means that our user namespace does not map the owner.
	if err := p.Chown(int(owner.Uid), int(owner.Gid)); errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) {
		// Only root may change the owner, but we may be a member of the group.
		_ = p.Chown(-1, int(owner.Gid))
	} else if err != nil {
		return nil, err
	}
	p.copyExtendedAttributes()
	return old, nil
}

// copyExtendedAttributes copies those that we may read and set.
func (p *Pending) copyExtendedAttributes() {
	const kernelLimit = 64 << 10
	// The folder's default ACL may have given the new file rights that the old one lacks.
	_ = unix.Fremovexattr(int(p.Fd()), "system.posix_acl_access")
	buffer := make([]byte, kernelLimit)
	size, err := unix.Llistxattr(p.target, buffer)
	if err != nil {
		return
	}
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		// These are valid only for the old content. The kernel drops them on a write too.
		if name == "security.capability" || name == "security.ima" || name == "security.evm" {
			continue
		}
		if size, err := unix.Lgetxattr(p.target, name, buffer); err == nil {
			_ = unix.Fsetxattr(int(p.Fd()), name, buffer[:size], 0)
		}
	}
}
