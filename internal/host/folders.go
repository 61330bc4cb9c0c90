package host

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// Home returns $HOME, or else the running user's home.
func (h *Host) Home() (string, error) {
	if home := h.Getenv("HOME"); home != "" {
		return home, nil
	}
	user, err := h.UserByID(h.UID)
	return user.Home, err
}

// TempDir returns the folder for temporary files.
func (h *Host) TempDir() string { return cmp.Or(h.Getenv("TMPDIR"), h.Path("/tmp")) }

// UserDir returns one of the running user's XDG folders. The default is a path below the home, such as ".config".
func (h *Host) UserDir(variable, fallback string) (string, error) {
	if dir := h.Getenv(variable); filepath.IsAbs(dir) {
		return dir, nil
	}
	// Some become methods leave $HOME as the login user's, so the account is asked.
	user, err := h.UserByID(h.UID)
	return filepath.Join(user.Home, fallback), err
}

// StateDir returns the folder in which the running user's gopack keeps what must outlast a reboot.
func (h *Host) StateDir() (string, error) {
	if home := h.Getenv("HOME"); h.Getenv("_CONTAINERS_ROOTLESS_UID") != "" && home != "" {
		// Under `podman unshare` the user only seems to be root.
		return filepath.Join(cmp.Or(h.Getenv("XDG_STATE_HOME"), home+"/.local/state"), "gopack"), nil
	}
	if h.UID == 0 {
		return h.Path("/var/lib/gopack"), nil
	}
	dir, err := h.UserDir("XDG_STATE_HOME", ".local/state")
	return filepath.Join(dir, "gopack"), err
}

// RuntimeDir returns the running user's runtime folder, and whether it exists. sudo drops
// XDG_RUNTIME_DIR and su keeps the login user's, so the variable counts only if the folder is ours.
func (h *Host) RuntimeDir() (string, bool) {
	if dir := h.Getenv("XDG_RUNTIME_DIR"); h.owns(dir) {
		return dir, true
	}
	dir := h.Path("/run/user/" + strconv.Itoa(h.UID))
	return dir, h.owns(dir)
}

// SessionEnv returns the variables that let a program find the running user's own session, as a login would set them.
func (h *Host) SessionEnv() []string {
	dir, exists := h.RuntimeDir()
	if !exists || dir == h.Getenv("XDG_RUNTIME_DIR") {
		return nil
	}
	env := []string{"XDG_RUNTIME_DIR=" + dir}
	if h.owns(dir + "/bus") {
		env = append(env, "DBUS_SESSION_BUS_ADDRESS=unix:path="+dir+"/bus")
	}
	return env
}

func (h *Host) owns(path string) bool {
	info, err := os.Stat(path)
	return err == nil && isOurs(info)
}

// isOurs asks the process and not Host.UID, which a test may set to a user that it does not run as.
func isOurs(info os.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() }
