package account

import (
	"os"
	"strconv"
	"syscall"
)

// RuntimeDir returns the running user's runtime folder, and whether it exists. sudo drops
// XDG_RUNTIME_DIR and su keeps the login user's, so the variable counts only if the folder is ours.
func RuntimeDir() (string, bool) {
	if dir := os.Getenv("XDG_RUNTIME_DIR"); ownedByUs(dir) {
		return dir, true
	}
	dir := "/run/user/" + strconv.Itoa(os.Geteuid())
	return dir, ownedByUs(dir)
}

// SessionEnv returns the variables that let a program find the running user's own session, as a login would set them.
func SessionEnv() []string {
	dir, exists := RuntimeDir()
	if !exists || dir == os.Getenv("XDG_RUNTIME_DIR") {
		return nil
	}
	env := []string{"XDG_RUNTIME_DIR=" + dir}
	if ownedByUs(dir + "/bus") {
		env = append(env, "DBUS_SESSION_BUS_ADDRESS=unix:path="+dir+"/bus")
	}
	return env
}

func ownedByUs(path string) bool {
	info, err := os.Stat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}
