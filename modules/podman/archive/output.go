package archive

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/host/scratch"
	"gopack/internal/module"
)

const scratchPrefix = ".gopack-archive-"

// output is a file or a folder that a podman command writes.
type output struct {
	call         *module.Call
	client       *podman.Client
	path         string
	isDir, force bool
	// args are the command up to its --output, and names follow that.
	args, names []string
	// isCurrent is optional. It tells that the existing file needs no writing.
	isCurrent func(path string) bool
}

func (o *output) converge() error {
	o.path = fileattr.Follow(o.call.Host.Abs(o.call.Host.ExpandPath(o.path)))
	if !o.call.Check {
		// A run that was killed after it replaced the archive leaves its folder, and this run may have nothing to write.
		scratch.Sweep(filepath.Dir(o.path), scratchPrefix)
	}
	_, err := o.call.Converge(converge.Resource{Kind: "archive", Name: o.path, Plan: o.plan})
	o.call.Result["stdout"], o.call.Result["stderr"] = o.client.LastOutput.Stdout, o.client.LastOutput.Stderr
	return err
}

func (o *output) plan() (*converge.Change, error) {
	info, err := os.Stat(o.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case !o.force || (o.isCurrent != nil && o.isCurrent(o.path)):
		return nil, nil
	case info.IsDir() && !isImageFolder(o.path):
		return nil, fmt.Errorf("refusing to replace the folder %s, which holds more than a saved image; name a file in it, or remove it first", o.path)
	case !info.IsDir() && !info.Mode().IsRegular():
		return nil, fileattr.CheckReplaceable(o.path)
	}
	return converge.Do(func() error {
		if err := o.write(); err != nil {
			return fmt.Errorf("cannot write %s: %w", o.path, err)
		}
		return nil
	}), nil
}

// isImageFolder reports a folder that is empty, or holds nothing but what `podman save` writes.
func isImageFolder(dir string) bool {
	entries, err := os.ReadDir(dir)
	marked := fileattr.Exists(filepath.Join(dir, "oci-layout")) || fileattr.Exists(filepath.Join(dir, "version"))
	return err == nil && (marked || len(entries) == 0) && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		name := entry.Name()
		return !slices.Contains([]string{"blobs", "index.json", "oci-layout", "manifest.json", "version"}, name) &&
			len(name) < 2*sha256.Size && !strings.HasPrefix(name, "signature-")
	})
}

func (o *output) write() error {
	// The work is done beside the target, since a rename cannot cross file systems.
	dir, remove, err := scratch.New(filepath.Dir(o.path), scratchPrefix)
	if err != nil {
		return err
	}
	defer remove()
	fresh := filepath.Join(dir, filepath.Base(o.path))
	command := host.Command{Argv: slices.Concat(o.args, []string{"--output", fresh, "--"}, o.names), Changes: true, Timeout: host.NoTimeout}
	if _, err := o.client.Run(command); err != nil {
		return err
	}
	old, err := os.Stat(o.path)
	if err == nil && !old.IsDir() && !o.isDir {
		if !o.call.AsPeer && sameContent(fresh, o.path) {
			return converge.ErrUnchanged
		}
		// Only root may give a file away.
		_ = os.Chown(fresh, int(fileattr.Status(old).Uid), int(fileattr.Status(old).Gid))
		if err := os.Chmod(fresh, old.Mode().Perm()); err != nil {
			return err
		}
	}
	if err := syncTree(fresh); err != nil {
		return err
	}
	defer safefile.SyncDir(filepath.Dir(o.path))
	if old != nil && (old.IsDir() || o.isDir) {
		return exchange(fresh, o.path)
	}
	return os.Rename(fresh, o.path)
}

func syncTree(root string) error {
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		handle, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(handle.Sync(), handle.Close())
	})
}

// exchangeInTwoSteps is for a file system that cannot swap two names.
func exchangeInTwoSteps(fresh, target string) error {
	if err := os.Rename(target, fresh+".old"); err != nil {
		return err
	}
	if err := os.Rename(fresh, target); err != nil {
		return errors.Join(err, os.Rename(fresh+".old", target))
	}
	return nil
}

func sameContent(a, b string) bool {
	digest := func(path string) string {
		handle, err := os.Open(path)
		if err != nil {
			return path
		}
		defer handle.Close()
		hash := sha256.New()
		if _, err := io.Copy(hash, handle); err != nil {
			return path
		}
		return string(hash.Sum(nil))
	}
	return digest(a) == digest(b)
}
