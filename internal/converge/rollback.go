package converge

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"gopack/internal/host/journal"
)

// record puts an Undo in the journal.
func (r *run) record(undo *Undo) error {
	if r.journal == nil {
		panic("a step of " + r.title() + " has an Undo, but is passive or has no Scope")
	}
	saved, err := json.Marshal(undo.saved)
	entry := journal.Entry{Resource: r.title(), Kind: undo.kind, Saved: saved}
	if err == nil {
		// An entry that could not be loaded again would protect nothing.
		_, err = r.load(entry)
	}
	if err == nil {
		err = r.journal.Add(entry)
	}
	if err != nil {
		return fmt.Errorf("cannot save what is needed to undo the change of %s: %w", r.title(), err)
	}
	if !r.journal.OutlastsReboot() {
		r.Warn("This user has no state folder that can be written, so a reboot during the change of %s could not have been undone.", r.title())
	}
	return nil
}

func (r *run) load(entry journal.Entry) (loadedUndo, error) {
	for _, undoer := range r.Undoers {
		if undoer.kind() == entry.Kind {
			return undoer.load(entry.Saved)
		}
	}
	return loadedUndo{}, fmt.Errorf("this version of gopack cannot undo a step of the kind %q", entry.Kind)
}

// rollBack undoes the steps after a failure, and adds to the error what is back and what is not.
func (r *run) rollBack(cause error, before Outcome) error {
	restored, shortfall, err := r.undoAll()
	if err == nil && shortfall == nil {
		r.outcome.Changed, r.outcome.Actions = before.Changed || isLeftChanged(cause), before.Actions
	} else {
		r.outcome.Changed = true
	}
	for _, sentence := range restored {
		cause = fmt.Errorf("%w\n%s", cause, sentence)
	}
	if err != nil {
		// The cause is not wrapped here, so that a stale step is not tried again on top of a failed undo.
		return errors.Join(errors.New(cause.Error()), shortfall, fmt.Errorf("Undoing this failed too, and the next run will try again: %w", err)) //nolint:staticcheck // It begins a sentence of its own.
	}
	return errors.Join(cause, shortfall)
}

// undoAll works through the journal backwards. shortfall says what is lost for good. After err, entries remain.
func (r *run) undoAll() (restored []string, shortfall, err error) {
	for i, entry := range slices.Backward(r.journal.Entries) {
		r.logStep("undo %s", entry.Kind)
		loaded, err := r.load(entry)
		if err != nil {
			return restored, shortfall, err
		}
		switch sentence, err := loaded.undo(); {
		case isLeftChanged(err):
			shortfall = errors.Join(shortfall, err)
		case err != nil:
			return restored, shortfall, err
		case sentence != "" && !slices.Contains(restored, sentence):
			restored = append(restored, sentence)
		}
		if err := r.journal.Keep(i); err != nil {
			return restored, shortfall, err
		}
	}
	return restored, shortfall, nil
}

// commit ends a change that has worked, and removes what was kept for undoing it.
func (r *run) commit() error {
	for _, entry := range r.journal.Entries {
		loaded, err := r.load(entry)
		if err != nil {
			return err
		}
		if loaded.cleanUp == nil {
			continue
		}
		r.logStep("clean up %s", entry.Kind)
		// Once the clean-up has begun, there is nothing left to go back to.
		if !r.journal.Committed {
			if err := r.journal.Commit(); err != nil {
				return err
			}
		}
		if err := loaded.cleanUp(); err != nil {
			return err
		}
	}
	return r.journal.Keep(0)
}

// adopt moves an unfinished change that Plan found into the journal, and recovers from it.
func (r *run) adopt(undo *Undo) error {
	if err := r.record(undo); err != nil {
		return err
	}
	if undo.OldFile != "" {
		if err := os.Remove(undo.OldFile); err != nil {
			return err
		}
	}
	return r.recover()
}

// recover finishes or undoes the change that the journal holds.
func (r *run) recover() error {
	if len(r.journal.Entries) == 0 {
		return r.journal.Keep(0)
	}
	r.outcome.Ran = true
	r.reportRecovery()
	worked, err := r.worked()
	if err == nil && worked {
		if err = r.commit(); err == nil {
			r.Warn("An earlier run was stopped while it changed %s. That change has now been finished.", r.title())
		}
	} else if err == nil {
		var shortfall error
		if _, shortfall, err = r.undoAll(); shortfall != nil {
			r.Warn("An earlier run was stopped while it changed %s. That change could not be undone completely: %v", r.title(), shortfall)
		} else if err == nil {
			r.Warn("An earlier run was stopped while it changed %s. That change has now been undone.", r.title())
		}
	}
	return r.unrecoverable(err)
}

func (r *run) worked() (bool, error) {
	if r.journal.Committed {
		return true, nil
	}
	last, err := r.load(r.journal.Entries[len(r.journal.Entries)-1])
	if err != nil || last.worked == nil {
		return false, err
	}
	return last.worked()
}

func (r *run) unrecoverable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("an earlier run was stopped while it changed %s, and cannot be finished or undone: %w\n"+
		"Mend the cause and run the task again. To give up on what that run had saved, remove %s", r.title(), err, r.journal.Path())
}
