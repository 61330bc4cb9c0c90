package lxd

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"
	"sync"
	"unicode"

	"gopack/internal/converge"
	"gopack/internal/engine/lxd"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
)

// remotePlan is how one remote differs from what the task wants.
type remotePlan struct {
	*module.Call
	options *remoteOptions
	config  *lxd.Config
	// old and wanted are nil for a remote that is absent. oldPin and pin are nil for one that has no pin.
	old, wanted   *lxd.Remote
	oldPin, pin   *x509.Certificate
	defaultRemote string
	// enrol reports that the server does not trust the client yet, and unpin that the remote must have no pin.
	enrol, unpin bool
	// identity is the client's certificate, if the remote uses one and it exists.
	identity *tls.Certificate
	// enrolled is set once the server has accepted the token or password.
	enrolled *lxd.Client
}

// observe reads lxc's folder and asks the server.
func (p *remotePlan) observe(engine lxd.Engine, dir string) (err error) {
	o := p.options
	if p.config, err = lxd.LoadConfig(p.Host, engine, dir); err != nil {
		return err
	}
	p.defaultRemote = p.config.Default
	if old, exists := p.config.Remotes[o.Name]; exists {
		p.old = &old
	}
	if o.Name == "" || strings.ContainsAny(o.Name, ":/") || strings.ContainsFunc(o.Name, unicode.IsControl) {
		if o.State == absent && p.old == nil {
			return nil
		}
		return fmt.Errorf("%q cannot name a remote: a name is not empty, and has no colon, slash or control character", o.Name)
	}
	makeDefault := o.State == present && o.Default != nil && *o.Default
	if makeDefault {
		p.defaultRemote = o.Name
	} else if p.config.Default == o.Name && (o.State == absent || o.Default != nil) {
		p.defaultRemote = lxd.Local
	}
	if o.State == present {
		if p.wanted, err = o.applyTo(p.old, engine); err != nil {
			return err
		}
	}
	switch changesOld := p.old != nil && p.entryAction() != ""; {
	case changesOld && p.old.Builtin:
		return fmt.Errorf("the remote %q is built into %s and cannot be changed or removed; use another name", o.Name, engine.Program())
	case changesOld && p.old.Global:
		return fmt.Errorf("the remote %q comes from the machine-wide configuration and cannot be changed or removed; use another name", o.Name)
	case o.State == absent:
		p.unpin = true
	case makeDefault && p.wanted.Public:
		return fmt.Errorf("the remote %q only serves images, so it cannot be the default", o.Name)
	case !p.wanted.Builtin:
		err = p.observeServer()
	}
	// An edit that cannot be made must fail now, in check mode too, and before a token is spent.
	if err == nil && (p.entryAction() != "" || p.defaultRemote != p.config.Default) {
		_, err = p.config.Edited(o.Name, p.wanted, p.defaultRemote)
	}
	return err
}

// entryAction says what happens to the remote's entry in config.yml, or is empty.
func (p *remotePlan) entryAction() string {
	switch {
	case p.old == nil && p.wanted != nil:
		return "add"
	case p.old != nil && p.wanted == nil:
		return "remove"
	case p.old != nil && *p.old != *p.wanted:
		return "update"
	}
	return ""
}

// change returns the steps. config.yml is written last and in one piece, so it needs no undo.
func (p *remotePlan) change() (*converge.Change, error) {
	name := p.options.Name
	before := describeRemote(p.old, p.oldPin, p.config.Default == name)
	after := describeRemote(p.wanted, p.pin, p.defaultRemote == name)
	change := &converge.Change{Diffs: []converge.Diff{{Before: before, After: after}}}
	if p.enrol {
		before["enrolled"], after["enrolled"] = false, true
		change.Steps = append(change.Steps, p.enrolmentStep(after))
	}
	if path := p.config.PinPath(name); (p.pin != nil && !p.pin.Equal(p.oldPin)) || (p.unpin && fileattr.Taken(path)) {
		step, err := pinStep(path, p.pin)
		if err != nil {
			return nil, err
		}
		change.Steps = append(change.Steps, step)
	}
	// One write serves both actions, so that the default never names a remote that is gone.
	writeConfig := sync.OnceValue(p.writeConfig)
	if action := p.entryAction(); action != "" {
		change.Add(action, writeConfig)
	}
	if p.defaultRemote != p.config.Default {
		change.Add("set_default", writeConfig)
	}
	return change, nil
}

func describeRemote(remote *lxd.Remote, pin *x509.Certificate, isDefault bool) map[string]any {
	if remote == nil {
		return map[string]any{"state": absent}
	}
	shown := map[string]any{
		"state": present, "url": remote.Addr, "protocol": cmp.Or(remote.Protocol, "lxd"),
		"public": remote.Public, "project": cmp.Or(remote.Project, "default"), "default": isDefault,
	}
	if pin != nil {
		shown["fingerprint"] = lxd.Fingerprint(pin)
	}
	return shown
}
