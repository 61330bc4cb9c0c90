package fileattr

import (
	"fmt"
	"io"
	"os"
	"time"

	"gopack/internal/host"
	"gopack/internal/host/safefile"
)

// Backup copies a file, with its attributes, to Ansible's name for a backup: PATH.PID.DATE@TIME~.
func Backup(h *host.Host, path string) (string, error) {
	name := fmt.Sprintf("%s.%d.%s~", path, os.Getpid(), h.Now().Format("2006-01-02@15:04:05"))
	if err := copyAs(path, name); err != nil {
		return "", fmt.Errorf("cannot back up %s, which is left as it was: %w", path, err)
	}
	return name, nil
}

func copyAs(path, name string) error {
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	pending, err := safefile.Begin(path, 0o600)
	if err != nil {
		return err
	}
	defer pending.Discard()
	if _, err := io.Copy(pending.File, source); err != nil {
		return err
	}
	if err := pending.KeepOwnership(); err != nil {
		return err
	}
	// If path is a link, the backup gets the owner of its target. Only root may change the owner, so a failure is ignored.
	_ = pending.Chown(int(Status(info).Uid), int(Status(info).Gid))
	if err := pending.Chmod(info.Mode()); err != nil {
		return err
	}
	if err := os.Chtimes(pending.Name(), time.Time{}, info.ModTime()); err != nil {
		return err
	}
	return pending.CommitAs(name)
}
