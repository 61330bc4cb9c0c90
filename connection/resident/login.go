package resident

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// These decide who a login or a become is, what it may do, and what its environment and limits are.
// Plain ssh reads them anew for every task. The files in a folder count too.
// The time zone and SELinux are here because a worker reads them only once.
const (
	systemLoginFiles = `passwd group shadow nsswitch.conf login.defs sudoers sudoers.d doas.conf doas.d pam.d
		security/limits.conf security/limits.d security/pam_env.conf environment default/locale locale.conf
		profile profile.d bash.bashrc bashrc zshenv zsh/zshenv localtime selinux/config`
	userLoginFiles = `.profile .bash_profile .bash_login .bashrc .zshenv .pam_environment .ssh/environment .ssh/rc`
)

// describeLogin returns a text that changes when one of those files does, or when the binary is removed.
func (s *server) describeLogin() string {
	paths := []string{s.binary}
	for name := range strings.FieldsSeq(systemLoginFiles) {
		paths = append(paths, s.host.Path("/etc/"+name))
	}
	for name := range strings.FieldsSeq(userLoginFiles) {
		paths = append(paths, filepath.Join(s.host.Getenv("HOME"), name))
	}
	var text strings.Builder
	for _, path := range paths {
		if isFolder := describeFile(&text, path); isFolder {
			entries, _ := os.ReadDir(path)
			for _, entry := range entries {
				describeFile(&text, filepath.Join(path, entry.Name()))
			}
		}
	}
	return text.String()
}

func describeFile(text *strings.Builder, path string) (isFolder bool) {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	status := info.Sys().(*syscall.Stat_t)
	fmt.Fprintln(text, path, status.Ino, status.Uid, status.Mode, info.Size(), info.ModTime().UnixNano())
	return info.IsDir()
}
