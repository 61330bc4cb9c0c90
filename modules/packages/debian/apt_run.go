package debian

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/safefile"
	"gopack/modules/packages/manager"
)

// transact runs a command that may change packages, or its simulation. title names the command in an error.
func (t *aptTask) transact(title string, argv []string) error {
	change, err := manager.Plan(t.call, func() (bool, error) {
		output, err := manager.Query(t.host, slices.Insert(argv, 1, "--simulate")...)
		t.report(output)
		acts := regexp.MustCompile(`(?m)^(Inst|Remv|Purg|Conf) |^Would download`).MatchString(output.Stdout)
		idle := strings.Contains(output.Stdout, "No packages will be installed, upgraded, or removed")
		return argv[0] == "dpkg" || (acts && !idle), t.explain(title, output, err)
	}, func() (bool, error) {
		if err := t.replacePolicy(); err != nil {
			return false, err
		}
		output, err := manager.ChangeWhenFree(t.host, t.LockTimeout, append(lockHeld, "locked by another process"), argv...)
		t.report(output)
		before := t.db
		var readErr error
		t.db, readErr = ReadDatabase(t.host)
		return !maps.Equal(before.Packages, t.db.Packages), errors.Join(t.explain(title, output, err), readErr)
	})
	if err != nil || change == nil {
		return err
	}
	if t.PolicyRcD != nil {
		_, err := os.Lstat(t.policyPath())
		change.Steps[0].Undo = policyUndoer.Saving(savedPolicy{Path: t.policyPath(), Existed: err == nil})
	}
	return t.converge(change)
}

func (t *aptTask) converge(change *converge.Change) error {
	_, err := t.call.Converge(converge.Resource{
		Kind: "the", Name: "packages", Scope: "apt", Undoers: []converge.AnyUndoer{policyUndoer},
		Plan: func() (*converge.Change, error) { return change, nil },
	})
	return err
}

func (t *aptTask) report(output host.Output) {
	manager.Report(t.call, output)
	diff := map[string]string{}
	if t.call.Diff {
		diff["prepared"] = summary(output.Stdout)
	}
	t.call.Result["diff"] = diff
}

// summary returns the part of apt's output that says what it is going to do.
func summary(output string) string {
	if end := regexp.MustCompile(`(?m)^\d+ (packages )?upgraded.*`).FindStringIndex(output); end != nil {
		output = output[:end[1]]
	}
	for _, start := range []string{"Reading state information...\n", "Resolving dependencies...\n"} {
		if _, rest, found := strings.Cut(output, start); found {
			output = rest
		}
	}
	return output
}

func (t *aptTask) explain(title string, output host.Output, err error) error {
	if err == nil || !manager.Exited(err) {
		return err
	}
	t.call.Result["rc"] = output.Status
	if err := lockError(t.host, output); err != nil {
		return err
	}
	if strings.Contains(output.Stderr, "dpkg was interrupted") {
		return errors.New("dpkg was interrupted in an earlier run. Run `dpkg --configure -a` on the host to finish its work, and try again")
	}
	return fmt.Errorf("'%s' failed: %s", title, reason(output))
}

// reason adds to apt's errors the causes that it prints on standard output.
func reason(output host.Output) string {
	causes := regexp.MustCompile(`(?m)^(The following packages have unmet dependencies:|dpkg: error).*(\n .*)*`).FindAllString(output.Stdout, 3)
	return strings.Join(append(causes, output.Reason()), "\n")
}

// savedPolicy is what puts policy-rc.d back. The old one waits beside it, under keptSuffix.
type savedPolicy struct {
	Path    string `json:"path"`
	Existed bool   `json:"existed"`
}

const keptSuffix = ".gopack-kept"

var policyUndoer = converge.Undoer[savedPolicy]{
	Kind: "policy-rc.d", CleanUp: savedPolicy.restore,
	Undo: func(saved savedPolicy) (string, error) { return "", saved.restore() },
}

func (s savedPolicy) restore() (err error) {
	if s.Existed {
		err = os.Rename(s.Path+keptSuffix, s.Path)
	} else {
		err = os.Remove(s.Path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (t *aptTask) policyPath() string { return t.host.Path("/usr/sbin/policy-rc.d") }

func (t *aptTask) replacePolicy() error {
	if t.PolicyRcD == nil {
		return nil
	}
	path := t.policyPath()
	err := os.Rename(path, path+keptSuffix)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = safefile.Write(path, fmt.Appendf(nil, "#!/bin/sh\nexit %d\n", *t.PolicyRcD), 0o755)
	}
	if err != nil {
		return fmt.Errorf("cannot replace %s: %w", path, err)
	}
	return os.Chmod(path, 0o755)
}
