package container

import (
	"slices"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	rollout "gopack/internal/rollout/container"
)

// run runs a command that changes something.
func (t *task) run(args []string) (host.Output, error) {
	// If we are killed, the next run waits for these commands. One that starts a container could pass the lock on to it for ever.
	command := host.Command{Argv: args, Changes: true, KeepLocks: slices.Contains([]string{"create", "rename", "stop", "rm"}, args[0])}
	if t.hasNoTimeLimit(args[0]) {
		command.Timeout = host.NoTimeout
		if t.inForeground() && args[0] != "create" {
			// The user's own job may wait as long as it likes.
			command.IdleTimeout = host.NoTimeout
		}
	}
	return t.client.Run(command)
}

// hasNoTimeLimit reports a command that waits for the container to end, or that may pull its image.
func (t *task) hasNoTimeLimit(verb string) bool {
	if verb != "run" && verb != "create" || t.wanted == nil {
		return verb == "start" && t.inForeground()
	}
	return verb == "run" && t.inForeground() || t.alwaysPulls() || t.localImage() == ""
}

func (t *task) change(args ...string) error {
	_, err := t.run(args)
	return err
}

// runMain runs the command whose output the task returns.
func (t *task) runMain(args ...string) (err error) {
	t.output, err = t.run(args)
	return err
}

// stopCommands returns the commands that stop runs. target is the container's name or ID.
func (t *task) stopCommands(c *rollout.Container, target string) (commands [][]string) {
	if c.Paused {
		commands = append(commands, []string{"unpause", target})
	}
	commands = append(commands, append(withTime(t.StopTime, "stop"), target))
	if c.Ephemeral {
		// It removes itself, but that may still be under way when `podman stop` returns.
		commands = append(commands, t.removeOldArgs(c.ID))
	}
	return commands
}

func (t *task) stop(c *rollout.Container, target string) error {
	for _, args := range t.stopCommands(c, target) {
		var err error
		if args[0] == "stop" && c.Supervisor != "" {
			err = t.services.Stop(c.Supervisor)
		}
		if args[0] == "rm" {
			err = t.removeIfThere(c.ID, args)
		} else if err == nil {
			err = t.change(args...)
		}
		if podman.IsNotFound(err) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (t *task) removeOldArgs(id string) []string {
	return t.removeArgs(id, true, t.mayRemoveDependents())
}

// removeIfThere runs `podman rm`. Its failure does not count if the container is gone.
func (t *task) removeIfThere(id string, args []string) error {
	err := t.change(args...)
	if err != nil {
		if left, inspectErr := t.client.Container(id); inspectErr == nil && left == nil {
			return nil
		}
	}
	return err
}
