package image

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"gopack/internal/host/fileattr"
)

// outsideName is the name in the archive of a Dockerfile from outside the context.
const outsideName = ".gopack.Dockerfile"

// buildContext is a folder that is sent to the daemon.
type buildContext struct {
	dir string
	// dockerfile is a path on the host, and dockerfileName its name in the archive.
	dockerfile, dockerfileName string
	ignore                     []string
	matcher                    *patternmatcher.PatternMatcher
}

// findDockerfile checks that the context and its Dockerfile exist, and returns the path of the latter.
func findDockerfile(dir, dockerfile string) (string, error) {
	if !fileattr.IsDir(dir) {
		return "", fmt.Errorf("the build path %q is not an existing directory", dir)
	}
	path := cmp.Or(dockerfile, "Dockerfile")
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if lower := filepath.Join(dir, "dockerfile"); dockerfile == "" && !fileattr.Exists(path) && fileattr.Exists(lower) {
		return lower, nil
	}
	if !fileattr.Exists(path) || fileattr.IsDir(path) {
		return "", fmt.Errorf("%q is not an existing file", path)
	}
	return path, nil
}

func readContext(dir, dockerfile string) (c *buildContext, err error) {
	c = &buildContext{dir: fileattr.RealPath(dir)}
	if c.dockerfile, err = findDockerfile(dir, dockerfile); err != nil {
		return nil, err
	}
	if c.dockerfileName, err = filepath.Rel(c.dir, fileattr.RealPath(c.dockerfile)); err != nil || !filepath.IsLocal(c.dockerfileName) {
		c.dockerfileName = outsideName
	}
	path := filepath.Join(dir, ".dockerignore")
	handle, err := os.Open(path)
	if err == nil {
		defer handle.Close()
		c.ignore, err = ignorefile.ReadAll(handle)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		c.matcher, err = patternmatcher.New(c.ignore)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return c, nil
}

// pack writes the context as a tar archive. The daemon needs the Dockerfile and .dockerignore, and drops them itself if they are ignored.
func (c *buildContext) pack(to io.Writer) error {
	archive := tar.NewWriter(to)
	err := filepath.WalkDir(c.dir, func(path string, entry fs.DirEntry, walkErr error) error {
		name, _ := filepath.Rel(c.dir, path)
		if name == "." || name == ".dockerignore" || name == c.dockerfileName {
			return walkErr
		}
		ignored, err := c.matcher.MatchesOrParentMatches(name)
		switch {
		case err != nil:
			return err
		case ignored && entry.IsDir() && (walkErr != nil || !c.mayKeepBelow(name)):
			return fs.SkipDir
		case ignored || entry.Type()&fs.ModeSocket != 0:
			return nil
		case walkErr != nil:
			return walkErr
		}
		return addFile(archive, path, name)
	})
	if err == nil {
		err = addFile(archive, fileattr.RealPath(c.dockerfile), c.dockerfileName)
	}
	ignore := c.ignore
	if c.dockerfileName == outsideName {
		ignore = append(slices.Clip(ignore), outsideName)
	}
	if path := filepath.Join(c.dir, ".dockerignore"); err == nil && c.dockerfileName != outsideName && fileattr.Exists(path) {
		err = addFile(archive, fileattr.RealPath(path), ".dockerignore")
	} else if err == nil && len(ignore) > 0 {
		text := strings.Join(append(ignore, ".dockerignore"), "\n")
		if err = archive.WriteHeader(&tar.Header{Name: ".dockerignore", Mode: 0o644, Size: int64(len(text))}); err == nil {
			_, err = io.WriteString(archive, text)
		}
	}
	if err != nil {
		return err
	}
	return archive.Close()
}

// mayKeepBelow reports whether a line with `!` may bring back something in an ignored folder.
func (c *buildContext) mayKeepBelow(dir string) bool {
	return slices.ContainsFunc(c.matcher.Patterns(), func(pattern *patternmatcher.Pattern) bool {
		return pattern.Exclusion() && (strings.HasPrefix(pattern.String()+"/", dir+"/") || strings.ContainsAny(pattern.String(), "*?["))
	})
}

func addFile(archive *tar.Writer, path, name string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	target, _ := os.Readlink(path)
	header, err := tar.FileInfoHeader(info, target)
	if err != nil {
		return err
	}
	// As with the docker program, the files belong to root, so the cache does not depend on who builds.
	header.Name, header.Uid, header.Gid, header.Uname, header.Gname = name, 0, 0, "", ""
	if err := archive.WriteHeader(header); err != nil || !info.Mode().IsRegular() {
		return err
	}
	handle, err := os.Open(path)
	if err != nil {
		return err
	}
	defer handle.Close()
	_, err = io.Copy(archive, handle)
	return err
}
