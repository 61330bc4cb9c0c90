package lxd

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gopack/internal/converge"
	"gopack/internal/engine/lxd"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/rollout/file"
)

const folderPerm = 0o750

// keepAfterKill makes the next run keep what a killed run did, and go on from there. Undoing it would throw
// away a key whose token is spent, and which lxc may have used since.
func keepAfterKill[T any](T) (bool, error) { return true, nil }

// writeFile follows a symbolic link, because settings are often links into a repository of dotfiles.
func writeFile(path string, data []byte, perm fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), folderPerm); err != nil {
		return err
	}
	return safefile.Write(fileattr.Follow(path), data, perm)
}

// writeConfig makes the text only now, because the project may have been chosen after the enrolment.
func (p *remotePlan) writeConfig() error {
	text, err := p.config.Edited(p.options.Name, p.wanted, p.defaultRemote)
	if err != nil {
		return err
	}
	return writeFile(p.config.Path(), text, 0o644)
}

// savedPin is a pin's file as it was, and whether its folder existed.
type savedPin struct {
	File      file.Snapshot `json:"file"`
	HadFolder bool          `json:"had_folder"`
}

var pinUndoer = converge.Undoer[savedPin]{Kind: "lxc-pin", Worked: keepAfterKill[savedPin], Undo: func(old savedPin) (string, error) {
	err := old.File.Restore()
	if !old.HadFolder {
		_ = os.Remove(filepath.Dir(old.File.Path))
	}
	return "", err
}}

// pinStep writes a remote's pin, or removes it if pin is nil.
func pinStep(path string, pin *x509.Certificate) (converge.Step, error) {
	old, err := file.Read(fileattr.Follow(path))
	step := converge.Step{Action: "pin", Do: func() error { return writeFile(path, lxd.EncodeCertificate(pin), 0o644) }}
	if pin == nil {
		// Of a symbolic link, only the link is removed.
		old.Path, step.Action, step.Do = path, "unpin", func() error { return os.Remove(path) }
	}
	step.Undo = pinUndoer.Saving(savedPin{File: old, HadFolder: fileattr.Taken(filepath.Dir(old.Path))})
	return step, err
}

func (p *remotePlan) credential() lxd.Credential {
	return lxd.Credential{Token: p.options.Token, Password: p.options.Password}
}

// enrolmentStep stores the key before it spends the token, so that a run after a kill finds itself trusted.
// It puts the project that it chooses into the diff.
func (p *remotePlan) enrolmentStep(diff map[string]any) converge.Step {
	certificate, key := p.config.IdentityPaths(p.options.Name)
	newFiles := slices.DeleteFunc([]string{certificate, key}, fileattr.Taken)
	return converge.Step{Action: "enrol", Undo: p.enrolmentUndoer().Saving(newFiles), Do: func() error {
		if err := p.ensureIdentity(certificate, key); err != nil {
			return err
		}
		client, err := p.connect()
		if err != nil {
			return err
		}
		if err := client.Enrol(p.credential()); err != nil {
			return err
		}
		p.enrolled = client
		err = p.chooseProject(client)
		diff["project"] = cmp.Or(p.wanted.Project, "default")
		return err
	}}
}

// enrolmentUndoer revokes the client and removes its new files. Only the run that enrolled ever undoes that, so it may use p.
func (p *remotePlan) enrolmentUndoer() converge.Undoer[[]string] {
	return converge.Undoer[[]string]{Kind: "lxc-enrolment", Worked: keepAfterKill[[]string], Undo: func(newFiles []string) (string, error) {
		if p.enrolled != nil {
			if p.options.Token != "" {
				p.Warn("The token has been spent: issue a new one for the next run.")
			}
			if err := p.enrolled.Unenrol(p.credential()); err != nil {
				return "", converge.LeftChanged(fmt.Errorf("cannot take the enrolment back, so the client's key is kept: %w", err))
			}
		}
		for _, path := range newFiles {
			if err := (file.Snapshot{Path: path}).Restore(); err != nil {
				return "", converge.LeftChanged(err)
			}
		}
		return "", nil
	}}
}

// ensureIdentity makes what is missing of client.key and client.crt. A key is never replaced.
func (p *remotePlan) ensureIdentity(certificatePath, keyPath string) error {
	if fileattr.Taken(certificatePath) {
		return nil
	}
	key, err := os.ReadFile(keyPath)
	if errors.Is(err, fs.ErrNotExist) {
		if key, err = lxd.NewKey(); err == nil {
			err = writeFile(keyPath, key, 0o600)
		}
	}
	if err != nil {
		return err
	}
	certificate, err := lxd.NewCertificate(p.Host, key)
	if err != nil {
		return fmt.Errorf("cannot make a client certificate for %s: %w", keyPath, err)
	}
	return writeFile(certificatePath, certificate, 0o644)
}
