package lxd

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/canonical/lxd/shared/api"

	"gopack/internal/engine/lxd"
)

// imageOrigin is the image that an alias is to stand for.
type imageOrigin struct {
	// fingerprint is empty if only fetching the image tells.
	fingerprint string
	// fetch brings the image to the server, and returns its fingerprint. It is not called for an image that is there.
	fetch func() (string, error)
	// mayBeOld reports that fetch may well end with the image that the alias stands for now.
	mayBeOld bool
}

// findOrigin decides on the image. old is the one that the alias stands for, or nil.
func (t *imageTask) findOrigin(old *api.Image) (imageOrigin, error) {
	switch o := t.options; {
	case o.File != "":
		return t.fileOrigin()
	case o.source != nil:
		return t.sourceOrigin(old)
	case o.Instance != "" && (old == nil || o.Refresh):
		return t.instanceOrigin()
	case old != nil:
		return imageOrigin{fingerprint: old.Fingerprint}, nil
	}
	return imageOrigin{}, fmt.Errorf("the image %s does not exist, and source, file or instance is needed to create it", t.name)
}

func (t *imageTask) fileOrigin() (origin imageOrigin, err error) {
	origin.fetch = func() (fingerprint string, err error) {
		err = t.withFiles(func(file, rootfs *os.File) error {
			fingerprint, err = t.client.UploadImage(file, rootfs, t.options.Type)
			return err
		})
		return fingerprint, err
	}
	if t.fileSum == "" {
		// An image's fingerprint is the SHA-256 of its files, one after the other.
		err = t.withFiles(func(file, rootfs *os.File) error {
			sum := sha256.New()
			_, err := io.Copy(sum, file)
			if err == nil && rootfs != nil {
				_, err = io.Copy(sum, rootfs)
			}
			t.fileSum = fmt.Sprintf("%x", sum.Sum(nil))
			return err
		})
	}
	origin.fingerprint = t.fileSum
	if errors.Is(err, fs.ErrNotExist) {
		return origin, t.missingForNow("cannot read the image %s: %w", t.name, err)
	} else if err != nil {
		return origin, fmt.Errorf("cannot read the image %s: %w", t.name, err)
	}
	return origin, nil
}

// withFiles opens the task's files. rootfs is nil for an image in one file.
func (t *imageTask) withFiles(use func(file, rootfs *os.File) error) error {
	var files [2]*os.File
	for i, path := range []string{t.options.File, t.options.Rootfs} {
		if path == "" {
			continue
		}
		// A pipe or a device could be read only once, or for ever.
		info, err := os.Stat(t.Host.Abs(path))
		if err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", path)
		}
		if files[i], err = os.Open(t.Host.Abs(path)); err != nil {
			return err
		}
		defer files[i].Close()
	}
	return use(files[0], files[1])
}

func (t *imageTask) sourceOrigin(old *api.Image) (origin imageOrigin, err error) {
	o := t.options
	source, err := t.readSource(o.source, &o.serverOptions)
	if err != nil {
		return origin, fmt.Errorf("source of the image %s: %w", t.name, err)
	}
	alias, server := source.text("alias"), source.text("server")
	origin.fingerprint = source.text("fingerprint")
	asked := cmp.Or(origin.fingerprint, alias)
	if asked == "" {
		return origin, errors.New("source needs alias or fingerprint")
	}
	source.fields["image_type"] = o.Type
	origin.fetch = func() (fingerprint string, err error) {
		err = source.withSecret(func() error {
			fingerprint, err = t.client.AddImage(map[string]any{"source": source.fields, "aliases": []string{}})
			return err
		})
		if err != nil {
			return "", fmt.Errorf("cannot copy %s: %w", asked, err)
		}
		return fingerprint, nil
	}
	switch {
	case server == "" && source.text("image_registry") == "":
		image, err := aliasedImage(t.client.InProject(source.text("project")), asked)
		if lxd.IsNotFound(err) {
			return origin, t.missingForNow("cannot find %s, the source of the image %s: %w", asked, t.name, err)
		} else if err != nil {
			return origin, t.failure("reading the source", err)
		}
		origin.fingerprint = image.Fingerprint
	case origin.fingerprint != "" || old == nil || old.Type != o.Type:
	case old.UpdateSource == nil:
		// The server does not know where the image came from, so only asking the source tells.
		origin.mayBeOld = true
	case source.isOrigin(old.UpdateSource):
		if origin.mayBeOld = o.Refresh; !o.Refresh {
			origin.fingerprint = old.Fingerprint
		}
	}
	return origin, nil
}

// isOrigin reports whether an image was copied from this source. LXD 6.10 records a registry in place of an address.
func (s *source) isOrigin(recorded *api.ImageSource) bool {
	address := recorded.Server //nolint:staticcheck // Incus and older LXD have no registries.
	if registry := s.text("image_registry"); registry != "" && registry != recorded.ImageRegistry {
		return false
	}
	return recorded.Alias == s.text("alias") && (address == "" || s.text("server") == "" || lxd.SameAddress(address, s.text("server")))
}

func (t *imageTask) instanceOrigin() (origin imageOrigin, err error) {
	given := t.options.Instance
	name, snapshot, isSnapshot := strings.Cut(given, "/")
	source := map[string]string{"type": "instance", "name": given}
	if isSnapshot {
		source["type"], err = "snapshot", lxd.CheckName(snapshot)
	}
	if cmp.Or(err, lxd.CheckName(name)) != nil || strings.Contains(name, ":") {
		return origin, fmt.Errorf("instance is %q: give NAME or NAME/SNAPSHOT, on the same server as the image", given)
	}
	origin.fetch = func() (string, error) {
		fingerprint, err := t.client.AddImage(map[string]any{"source": source})
		if err == nil {
			return fingerprint, nil
		}
		// Publishing the same files again, as after a run that was killed, gives the same image.
		if _, known, exists := strings.Cut(err.Error(), "already exists: "); exists {
			return known, nil
		}
		return "", fmt.Errorf("cannot publish %s: %w", given, err)
	}
	instance, _, err := t.instanceOnTarget(name)
	switch {
	case err != nil:
	case instance == nil:
		err = t.missingForNow("cannot publish the image %s: there is no instance %s", t.name, name)
	case !isSnapshot && stateOf(instance) != stopped:
		err = t.missingForNow("cannot publish the image %s: the instance %s is not stopped; stop it, or publish a snapshot of it", t.name, name)
	}
	return origin, err
}
