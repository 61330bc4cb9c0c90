package units

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	thehost "gopack/internal/host"

	"gopack/internal/host/fileattr"
	"gopack/internal/program"
)

// Lingering reports whether the running user's manager is kept without a login.
func Lingering() (bool, error) {
	user, err := thehost.TODO().UserByID(os.Geteuid())
	return err == nil && fileattr.Taken("/var/lib/systemd/linger/"+user.Name), err
}

// Linger turns lingering on for the running user, and opens that user's manager once it is up.
func Linger(ctx context.Context, settings Settings) (*Manager, error) {
	user, err := thehost.TODO().UserByID(os.Geteuid())
	if err != nil {
		return nil, err
	}
	command := program.Command{Argv: []string{"loginctl", "--no-ask-password", "enable-linger", "--", user.Name}, Timeout: answerPatience}
	if _, err := command.Run(ctx); err != nil && !runWithSudo(ctx, command) {
		return nil, fmt.Errorf("cannot turn lingering on for %s: %w; a user can do that only through polkit or sudo with no password, "+
			"so install polkit or run `loginctl enable-linger %[1]s` as root", user.Name, err)
	}
	patience := (&Manager{Settings: settings}).patience()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		m, err := Open(ctx, settings)
		if !errors.Is(err, ErrNoUserManager) {
			return m, err
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("lingering is on, but the manager of %s did not start in %s; see `systemctl status user@%d.service`",
				user.Name, patience, user.UID)
		}
	}
}

// awaitUserManager waits while the system's manager has a job for the running user's manager.
// `loginctl enable-linger` only queues that job, so the next task of a play often comes before its end.
func awaitUserManager(ctx context.Context, settings Settings) error {
	settings.Scope = System
	system, err := connect(ctx, settings)
	if err != nil {
		// logind needs the system bus too, so without one it cannot be starting a manager.
		return nil
	}
	defer system.Close()
	name := fmt.Sprintf("user@%d.service", os.Geteuid())
	for deadline := time.Now().Add(system.patience()); ; time.Sleep(50 * time.Millisecond) {
		unit, err := system.Unit(name)
		if err != nil || unit.job() == "" {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("this user's manager did not start in %s; see `systemctl status %s`", system.patience(), name)
		}
	}
}

// runWithSudo runs a command as root if sudo grants the user just that without a password, and reports whether it worked.
// It asks first, because sudo reports a refused command as an incident.
func runWithSudo(ctx context.Context, command program.Command) bool {
	argv := command.Argv
	for _, flags := range []string{"-nl", "-n"} {
		command.Argv = append([]string{"sudo", flags, "--"}, argv...)
		if _, err := command.Run(ctx); err != nil {
			return false
		}
	}
	return true
}
