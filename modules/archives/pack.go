package archives

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dsnet/compress/bzip2"
	"github.com/ulikunitz/xz"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/python/fnmatch"
)

// source is one file, folder or link to pack.
type source struct {
	*tar.Header
	path string
	info fs.FileInfo
}

// collector lists the sources. It remembers what it has seen, so that nothing is packed twice.
type collector struct {
	*archiveTask
	sources []*source
	dest    fs.FileInfo
	seen    map[string]bool
	// firstNames holds the first name of each file that has several, by device and inode.
	firstNames map[[2]uint64]string
}

func (t *archiveTask) collect() ([]*source, error) {
	c := &collector{archiveTask: t, seen: map[string]bool{}, firstNames: map[[2]uint64]string{}}
	c.dest, _ = os.Stat(t.Dest)
	for _, path := range t.paths {
		var err error
		if fileattr.IsDir(path) {
			err = c.addContents(strings.TrimSuffix(path, "/") + "/")
		} else if fileattr.Taken(path) {
			err = c.add(path)
		}
		if err != nil {
			return nil, err
		}
	}
	if t.onlyCompress && (len(c.sources) == 0 || !c.sources[0].info.Mode().IsRegular()) {
		return nil, fmt.Errorf("%s is not a regular file, or is dest itself", t.paths[0])
	}
	return c.sources, nil
}

func (c *collector) addContents(folder string) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if err == nil {
			err = c.add(folder + entry.Name())
		}
		if err == nil && entry.IsDir() {
			err = c.addContents(folder + entry.Name() + "/")
		}
	}
	return err
}

func (c *collector) add(path string) error {
	name := strings.TrimLeft(strings.TrimPrefix(path, c.root), "/")
	stat, matched := os.Lstat, name
	if c.Format == "zip" || c.onlyCompress {
		stat, matched = os.Stat, path
	}
	excluded := !c.onlyCompress && slices.ContainsFunc(c.ExclusionPatterns, func(pattern string) bool { return fnmatch.Match(pattern, matched) })
	if excluded || c.seen[name] || safefile.IsHelperOf(path, fileattr.Follow(c.Dest)) {
		return nil
	}
	info, err := stat(path)
	switch {
	case err != nil:
		return err
	case info.Mode()&fs.ModeSocket != 0, c.dest != nil && os.SameFile(info, c.dest):
		return nil
	case c.Format == "zip" && !info.IsDir() && !info.Mode().IsRegular():
		return fmt.Errorf("%s is a device or a pipe, which a zip file cannot hold", path)
	}
	target, _ := os.Readlink(path)
	header, err := tar.FileInfoHeader(info, target)
	if err != nil {
		return err
	}
	if header.Name, header.ModTime = name, info.ModTime().Truncate(time.Second); info.IsDir() {
		header.Name += "/"
	}
	if status := fileattr.Status(info); c.Format != "zip" && info.Mode().IsRegular() && status.Nlink > 1 {
		inode := [2]uint64{uint64(status.Dev), status.Ino} //nolint:unconvert // The type differs among platforms.
		if first, known := c.firstNames[inode]; known {
			header.Typeflag, header.Linkname, header.Size = tar.TypeLink, first, 0
		} else {
			c.firstNames[inode] = name
		}
	}
	c.seen[name], c.sources = true, append(c.sources, &source{Header: header, path: path, info: info})
	return nil
}

// copyTo writes as many bytes as the header promises, even if the file has grown since.
func (s *source) copyTo(out io.Writer) error {
	if s.Typeflag != tar.TypeReg {
		return nil
	}
	content, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer content.Close()
	if _, err = io.CopyN(out, content, s.Size); errors.Is(err, io.EOF) {
		return fmt.Errorf("%s shrank while it was packed", s.path)
	}
	return err
}

func (t *archiveTask) compression() string {
	return map[string]string{"gz": "gzip", "bz2": "bzip2", "xz": "xz"}[t.Format]
}

// holds reports whether dest is a sound archive of just these sources. With Remove it may hold more: an earlier run
// may have removed some of them, and packing the rest again would destroy their only copy.
func (t *archiveTask) holds(sources []*source) bool {
	old, err := os.Open(t.Dest)
	if err != nil {
		return false
	}
	defer old.Close()
	seed := maphash.MakeSeed()
	sameContent := func(s *source, packed io.Reader) bool {
		var ours, theirs maphash.Hash
		ours.SetSeed(seed)
		theirs.SetSeed(seed)
		_, err := io.Copy(&theirs, packed)
		return err == nil && s.copyTo(&ours) == nil && ours.Sum64() == theirs.Sum64()
	}
	if t.onlyCompress {
		stream, err := decompress(t.call.Host, t.compression(), bufio.NewReader(old))
		if err != nil {
			return false
		}
		defer stream.Close()
		return sameContent(sources[0], stream)
	}
	size, _ := old.Seek(0, io.SeekEnd)
	packed, err := openArchive(t.call.Host, io.NewSectionReader(old, 0, size))
	if err != nil || packed.compression != t.compression() || (packed.zip != nil) != (t.Format == "zip") {
		return false
	}
	unmatched := map[string]*source{}
	for _, s := range sources {
		unmatched[s.Name] = s
	}
	err = packed.each(func(header *tar.Header, content io.Reader) error {
		if s := unmatched[header.Name]; s == nil && t.Remove {
			return nil
		} else if s == nil || !t.sameHeader(s.Header, header) || !sameContent(s, content) {
			return errors.New("it differs")
		}
		delete(unmatched, header.Name)
		return nil
	})
	return err == nil && len(unmatched) == 0
}

// sameHeader ignores a folder's time, which changes when the archive is written into it.
func (t *archiveTask) sameHeader(a, b *tar.Header) bool {
	if t.Format == "zip" {
		return a.Size == b.Size && a.Mode&0o777 == b.Mode
	}
	return a.Typeflag == b.Typeflag && a.Size == b.Size && a.Linkname == b.Linkname && a.Mode == b.Mode&fileattr.PermissionBits &&
		a.Uid == b.Uid && a.Gid == b.Gid && (a.Typeflag == tar.TypeDir || a.ModTime.Unix() == b.ModTime.Unix())
}

func (t *archiveTask) writer(sources []*source) func(io.Writer) error {
	return func(out io.Writer) (err error) {
		buffered := bufio.NewWriterSize(out, 64<<10)
		var compressed io.WriteCloser
		switch t.Format {
		case "zip":
			return errors.Join(writeZip(buffered, sources), buffered.Flush())
		case "tar":
			return errors.Join(writeTar(buffered, sources), buffered.Flush())
		case "gz":
			compressed = gzip.NewWriter(buffered)
		case "xz":
			compressed, err = xz.NewWriter(buffered)
		case "bz2":
			compressed, err = bzip2.NewWriter(buffered, nil)
		}
		if err != nil {
			return err
		}
		if t.onlyCompress {
			err = sources[0].copyTo(compressed)
		} else {
			err = writeTar(compressed, sources)
		}
		return errors.Join(err, compressed.Close(), buffered.Flush())
	}
}

func writeTar(out io.Writer, sources []*source) error {
	packed := tar.NewWriter(out)
	for _, s := range sources {
		if err := packed.WriteHeader(s.Header); err != nil {
			return err
		}
		if err := s.copyTo(packed); err != nil {
			return err
		}
	}
	return packed.Close()
}

func writeZip(out io.Writer, sources []*source) error {
	packed := zip.NewWriter(out)
	for _, s := range sources {
		header := &zip.FileHeader{Name: s.Name, Method: zip.Deflate, Modified: s.ModTime}
		header.SetMode(s.info.Mode())
		content, err := packed.CreateHeader(header)
		if err == nil {
			err = s.copyTo(content)
		}
		if err != nil {
			return err
		}
	}
	return packed.Close()
}
