package file

import (
	"bytes"
	"crypto/sha256"
	"io"
	"os"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
)

// Generated is a file whose content is streamed, and so may be of any size.
type Generated struct {
	fileattr.Replacement
	// Write produces the content. It is called once to compare, and once more to replace the file.
	Write func(io.Writer) error
	// OnBackup is optional. It is told the name of the backup that Replacement.Backup asks for.
	OnBackup func(name string)
}

// Plan compares the content with the file.
func (g Generated) Plan(h *host.Host) (*converge.Change, error) {
	if err := fileattr.CheckReplaceable(fileattr.Follow(g.Path)); err != nil {
		return nil, err
	}
	wanted, present := sha256.New(), sha256.New()
	if err := g.Write(wanted); err != nil {
		return nil, err
	}
	old, err := os.Open(g.Path)
	if err == nil {
		defer old.Close()
		_, err = io.Copy(present, old)
	}
	return g.PlanIf(h, err != nil || !bytes.Equal(wanted.Sum(nil), present.Sum(nil)))
}

// PlanIf is Plan for a caller that has its own way to tell whether the content differs.
func (g Generated) PlanIf(h *host.Host, differs bool) (*converge.Change, error) {
	if differs {
		return converge.Do(func() error { return g.replace(h) }), nil
	}
	target := fileattr.Follow(g.Path)
	return File{Path: target, Attributes: g.Wanted}.PlanFrom(h, Snapshot{Path: target, Exists: true})
}

func (g Generated) replace(h *host.Host) error {
	content, sink := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		sink.CloseWithError(g.Write(sink))
	}()
	backup, err := g.Run(h, content)
	_ = content.Close()
	<-done
	if backup != "" && g.OnBackup != nil {
		g.OnBackup(backup)
	}
	return err
}
