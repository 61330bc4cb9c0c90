// Package imagearchive looks into the tar archives that Docker and Podman save and load.
package imagearchive

import (
	"archive/tar"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Image is one image of an archive.
type Image struct {
	Names []string
	// ids holds the digest of its configuration, and of its index, which is the ID in containerd's image store.
	ids []string
}

// HasID reports whether an engine would give the image this ID.
func (i Image) HasID(id string) bool {
	return id != "" && slices.Contains(i.ids, strings.TrimPrefix(id, "sha256:"))
}

// Read returns the images that an archive's manifest.json lists, and fails if the archive is damaged.
// It returns none for an archive without that file, or one that is compressed with xz or zstd.
func Read(file string) ([]Image, error) {
	lists := map[string][]byte{}
	err := walk(file, func(name string, content io.Reader) (err error) {
		if name == "manifest.json" || name == "index.json" {
			lists[name], err = io.ReadAll(io.LimitReader(content, 16<<20))
		}
		return err
	})
	var images []Image
	for _, entry := range gjson.ParseBytes(lists["manifest.json"]).Array() {
		image := Image{ids: []string{strings.TrimSuffix(path.Base(entry.Get("Config").Str), ".json")}}
		for _, name := range entry.Get("RepoTags").Array() {
			image.Names = append(image.Names, name.Str)
		}
		images = append(images, image)
	}
	if index := gjson.GetBytes(lists["index.json"], "manifests.#.digest").Array(); len(images) == 1 && len(index) > 0 {
		images[0].ids = append(images[0].ids, strings.TrimPrefix(index[0].Str, "sha256:"))
	}
	return images, err
}

// Check fails if a tar archive is damaged or cut short.
func Check(file string) error { return walk(file, func(string, io.Reader) error { return nil }) }

func walk(file string, visit func(name string, content io.Reader) error) error {
	// Opening a pipe would wait, and reading it would take its content away.
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return err
	}
	handle, err := os.Open(file)
	if err != nil {
		return err
	}
	defer handle.Close()
	magic := make([]byte, 6)
	if count, _ := handle.ReadAt(magic, 0); count == 0 {
		return fmt.Errorf("the archive %s is empty", file)
	}
	var stream io.Reader = handle
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		stream, err = gzip.NewReader(handle)
	case bytes.HasPrefix(magic, []byte("BZh")):
		stream = bzip2.NewReader(handle)
	case bytes.HasPrefix(magic, []byte("\xfd7zXZ")), bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")):
		return nil
	}
	for archive := tar.NewReader(stream); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = visit(path.Clean(header.Name), archive)
		}
	}
	return fmt.Errorf("%s is damaged, or is no tar archive: %w", file, err)
}
