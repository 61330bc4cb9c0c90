package image

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
	"gopack/internal/engine/imagearchive"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
)

// isIn reports whether an archive's image has the task's name, or its ID.
func (t *task) isIn(image imagearchive.Image) bool {
	if t.name.isID() {
		return image.HasID(t.name.repository)
	}
	return slices.ContainsFunc(image.Names, func(name string) bool { return docker.FullImageName(name) == docker.FullImageName(t.name.String()) })
}

func (t *task) planLoad(before docker.Image) (*converge.Change, error) {
	path := t.call.Host.Abs(t.LoadPath)
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return nil, fmt.Errorf("cannot load image %s: the file %s does not exist", t.name, t.LoadPath)
	}
	// The daemon would load whatever the archive holds, so we look first.
	images, err := imagearchive.Read(path)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(images, t.isIn)
	if len(images) > 0 && i < 0 {
		var names []string
		for _, image := range images {
			names = append(names, image.Names...)
		}
		return nil, fmt.Errorf("the archive %s did not contain image '%s', but: %s", t.LoadPath, t.name, strings.Join(names, ", "))
	}
	if len(images) == 1 && images[i].HasID(before.ID) {
		return nil, nil
	} else if len(images) > 1 {
		t.call.Warn("The archive %s holds more images than %s, and all are loaded.", t.LoadPath, t.name)
	}
	return t.bring(fmt.Sprintf("Loaded image %s from %s", t.name, t.LoadPath), before, func() error {
		archive, err := os.Open(path)
		if err == nil {
			defer archive.Close()
			t.call.Result["stdout"], err = t.daemon.Load(archive)
		}
		if err != nil {
			return fmt.Errorf("cannot load %s: %w", t.LoadPath, err)
		}
		return nil
	}), nil
}

func (t *task) planArchive() (*converge.Change, error) {
	if t.ArchivePath == "" {
		return nil, nil
	}
	image, err := inspect(t.daemon, t.name)
	if err != nil {
		return nil, err
	}
	// An archive that cannot be read is replaced.
	path := fileattr.Follow(t.call.Host.Abs(t.ArchivePath))
	if saved, _ := imagearchive.Read(path); len(saved) == 1 && saved[0].HasID(image.ID) && t.isIn(saved[0]) && !t.pending {
		return nil, nil
	}
	change := &converge.Change{}
	change.Add(fmt.Sprintf("Archived image %s to %s", t.name, t.ArchivePath), func() error {
		if err := fileattr.CheckReplaceable(path); err != nil {
			return err
		}
		pending, err := safefile.Begin(path, 0o666)
		if err != nil {
			return err
		}
		defer pending.Discard()
		if err := t.daemon.Save(t.name.String(), pending); err != nil {
			return fmt.Errorf("cannot save image %s in %s: %w", t.name, t.ArchivePath, err)
		}
		if err := pending.KeepAttributes(); err != nil {
			return err
		}
		return pending.Commit()
	})
	return change, nil
}
