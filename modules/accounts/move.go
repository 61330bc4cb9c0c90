package accounts

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
)

// `usermod -m` changes the account first, and leaves it so if the files cannot be moved. The next run then sees nothing
// to do. So we move the files ourselves, and the folder gets its new name only when it is whole.

// homeMove is stored in the journal. From and To are as the account spells them.
type homeMove struct{ From, To string }

func (m homeMove) from() string { return filepath.Clean(m.From) }
func (m homeMove) to() string   { return filepath.Clean(m.To) }

// draftOf names the folder that is filled before it is renamed to path.
func draftOf(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".gopack-new")
}

// addMove adds the step that moves a home, and reports whether there is one to move.
func (t *userTask) addMove(move homeMove) (bool, error) {
	switch info, err := os.Lstat(move.from()); {
	case err != nil || !info.IsDir() || move.from() == move.to():
		return false, nil
	case fileattr.Taken(move.to()):
		return false, fmt.Errorf("cannot move the home folder: the directory %s exists; nothing was changed", move.To)
	case strings.HasPrefix(fileattr.RealPath(move.to()), strings.TrimSuffix(fileattr.RealPath(move.from()), "/")+"/"):
		return false, fmt.Errorf("cannot move the home folder %s into itself, to %s", move.From, move.To)
	}
	t.change.Steps = append(t.change.Steps, converge.Step{Undo: t.moveUndoer().Saving(move), Do: func() error {
		// This comes first, because usermod refuses while the user has processes.
		if err := t.setHome(move.To); err != nil {
			return err
		}
		if err := t.moveFiles(move); err != nil {
			return fmt.Errorf("cannot move the home folder to %s: %w", move.To, err)
		}
		return nil
	}})
	return true, nil
}

func (t *userTask) setHome(home string) error {
	if t.tools != busyBox {
		return t.run("", t.tool("usermod"), "-d", home, t.Name)
	}
	_, err := setFields(t.host.Path(passwdFile), 0, t.Name, map[int]string{passwdHome: home})
	return err
}

func (t *userTask) moveFiles(move homeMove) error {
	if err := os.MkdirAll(filepath.Dir(move.to()), 0o755); err != nil {
		return err
	}
	if err := os.Rename(move.from(), move.to()); !errors.Is(err, syscall.EXDEV) && !errors.Is(err, syscall.EBUSY) {
		return err
	}
	draft := draftOf(move.to())
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	// cp keeps owners, times, links, holes and extended attributes.
	copying := host.Command{Argv: []string{"cp", "-a", "--", move.from(), draft}, Changes: true, KeepLocks: true, Timeout: host.NoTimeout}
	if _, err := t.host.Run(copying); err != nil {
		return err
	}
	// The copy has to be on the disk before the original goes.
	if _, err := t.host.Run(host.Command{Argv: []string{"sync", "-f", draft}}); err != nil {
		syscall.Sync()
	}
	return os.Rename(draft, move.to())
}

func (t *userTask) moveUndoer() converge.Undoer[homeMove] {
	return converge.Undoer[homeMove]{
		Kind:   "home",
		Worked: func(move homeMove) (bool, error) { return fileattr.IsDir(move.to()) && t.hasHome(move.To), nil },
		Undo: func(move homeMove) (string, error) {
			var err error
			if draft := draftOf(move.to()); fileattr.Taken(draft) {
				err = os.RemoveAll(draft)
			}
			if t.hasHome(move.To) {
				err = cmp.Or(t.setHome(move.From), err)
			}
			return "The home is still " + move.From, err
		},
		CleanUp: func(move homeMove) error {
			if err := os.RemoveAll(move.from()); err != nil {
				t.call.Warn("The home was copied to %s, but the old one cannot be removed: %v", move.To, err)
			}
			return nil
		},
	}
}

func (t *userTask) hasHome(home string) bool {
	user, _ := t.current()
	return user != nil && user.Home == home
}
