package systemd

import (
	"errors"
	"fmt"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
)

// Lingering reports whether the running user's manager is kept without a login.
func Lingering(h *host.Host) (bool, error) {
	user, err := h.UserByID(h.UID)
	return err == nil && fileattr.Taken(h.Path("/var/lib/systemd/linger/"+user.Name)), err
}

// Linger turns lingering on for the running user, and opens that user's manager once it is up.
func Linger(h *host.Host, settings Settings) (m *Manager, err error) {
	user, err := h.UserByID(h.UID)
	if err != nil {
		return nil, err
	}
	command := host.Command{Argv: []string{"loginctl", "--no-ask-password", "enable-linger", "--", user.Name}, Timeout: answerTimeout, Changes: true}
	if _, err := h.Run(command); err != nil && !runWithSudo(h, command) {
		return nil, fmt.Errorf("cannot turn lingering on for %s: %w; a user can do that only through polkit or sudo with no password, "+
			"so install polkit or run `loginctl enable-linger %[1]s` as root", user.Name, err)
	}
	waiter := &Manager{Settings: settings, Host: h}
	if !waiter.retry(func() bool { m, err = Open(h, settings); return !errors.Is(err, ErrNoUserManager) }) {
		return nil, fmt.Errorf("lingering is on, but the manager of %s did not start in %s; see `systemctl status user@%d.service`",
			user.Name, waiter.callTimeout(), user.UID)
	}
	return m, err
}

// awaitUserManager waits while the system's manager has a job for the running user's manager.
// `loginctl enable-linger` only queues that job, so the next task of a play often comes before it has ended.
func awaitUserManager(h *host.Host, settings Settings) error {
	settings.Scope = System
	system, err := connect(h, settings)
	if err != nil {
		// logind needs the system bus too, so without one it cannot be starting a manager.
		return nil
	}
	defer system.Close()
	name := fmt.Sprintf("user@%d.service", h.UID)
	var u *Unit
	if !system.retry(func() bool { u, err = system.Unit(name); return err != nil || !u.HasJob() }) {
		return fmt.Errorf("this user's manager did not start in %s; see `systemctl status %s`", system.callTimeout(), name)
	}
	return err
}

// runWithSudo runs a command as root if sudo allows it without a password, and reports whether it worked.
// It asks first, because sudo reports a refused command as an incident.
func runWithSudo(h *host.Host, command host.Command) bool {
	argv := command.Argv
	for _, flags := range []string{"-nl", "-n"} {
		command.Argv, command.Changes = append([]string{"sudo", flags, "--"}, argv...), flags == "-n"
		if _, err := h.Run(command); err != nil {
			return false
		}
	}
	return true
}
