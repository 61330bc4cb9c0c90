// Package archives stands in for the modules that pack and unpack archives. It needs no tar, unzip or xz on the host.
package archives

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"gopack/internal/host"
	"gopack/internal/module"
)

// errNoArchive is returned for a file that is of no format that we know.
var errNoArchive = errors.New("it is neither a zip file nor a tar file, plain or packed with gzip, bzip2, xz or zstd")

// archive is an open archive, which can be read from its start any number of times.
// The entries of a zip file are described by tar headers too.
type archive struct {
	content *io.SectionReader
	// zip is nil for a tar file. compression is empty for a plain tar file.
	zip         *zip.Reader
	compression string
	host        *host.Host
}

// visitor is given each entry in turn, with a reader of its content.
type visitor func(header *tar.Header, content io.Reader) error

// openArchive tells the format by the content, since an uploaded archive has lost its name.
func openArchive(h *host.Host, content *io.SectionReader) (*archive, error) {
	a := &archive{content: content, host: h}
	if _, err := tar.NewReader(a.raw()).Next(); err == nil {
		return a, nil
	}
	start, _ := bufio.NewReader(a.raw()).Peek(8)
	for magic, name := range map[string]string{
		"\x1f\x8b": "gzip", "BZh": "bzip2", "\xfd7zXZ\x00": "xz", "\x28\xb5\x2f\xfd": "zstd", "\x50\x2a\x4d\x18": "zstd",
	} {
		if bytes.HasPrefix(start, []byte(magic)) {
			a.compression = name
			return a, nil
		}
	}
	for magic, name := range map[string]string{"LZIP": "lzip", "\x1f\x9d": "compress", "\x89LZO": "lzop", "\x5d\x00\x00": "lzma"} {
		if bytes.HasPrefix(start, []byte(magic)) {
			return nil, module.NotServed("gopack cannot read an archive that is packed with %s", name)
		}
	}
	var err error
	if a.zip, err = zip.NewReader(content, content.Size()); err != nil && bytes.HasPrefix(start, []byte("PK")) {
		return nil, fmt.Errorf("the archive is damaged or cut short: %w", err)
	} else if err != nil {
		return nil, errNoArchive
	}
	return a, nil
}

func (a *archive) raw() io.Reader { return io.NewSectionReader(a.content, 0, a.content.Size()) }

// each reads the whole archive. A damaged archive is an error, even if the damage shows only in its last checksum.
func (a *archive) each(visit visitor) error {
	if a.zip != nil {
		return a.eachOfZip(visit)
	}
	stream, err := decompress(a.host, a.compression, bufio.NewReaderSize(a.raw(), 64<<10))
	if err != nil {
		return damaged(err)
	}
	defer stream.Close()
	entries := tar.NewReader(stream)
	for first := true; ; first = false {
		header, err := entries.Next()
		if first && (errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF)) && drain(stream) == nil {
			return errNoArchive
		} else if errors.Is(err, io.EOF) {
			return damaged(drain(stream))
		} else if err != nil {
			return damaged(err)
		}
		if header.Typeflag == tar.TypeXGlobalHeader || header.Typeflag == 'V' {
			continue
		}
		if err := visit(header, checkedReader{entries}); err != nil {
			return err
		}
	}
}

// drain reads to the end of the stream, where its checksum is. Some programs pad a gzip file with zeros.
func drain(stream io.Reader) error {
	if _, err := io.Copy(io.Discard, stream); !errors.Is(err, gzip.ErrHeader) {
		return err
	}
	return nil
}

func decompress(h *host.Host, compression string, packed io.Reader) (io.ReadCloser, error) {
	switch compression {
	case "gzip":
		return gzip.NewReader(packed)
	case "bzip2":
		return io.NopCloser(bzip2.NewReader(packed)), nil
	case "xz":
		if h.Has("xz") {
			return throughXZ(h, packed), nil
		}
		stream, err := xz.NewReader(packed)
		return io.NopCloser(stream), err
	case "zstd":
		stream, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return stream.IOReadCloser(), nil
	}
	return io.NopCloser(packed), nil
}

// throughXZ uses the host's program, which is much faster than the library and knows every filter.
func throughXZ(h *host.Host, packed io.Reader) io.ReadCloser {
	stream, sink := io.Pipe()
	go func() {
		_, err := h.Run(host.Command{Argv: []string{"xz", "-dc"}, Stdin: packed, Stdout: sink, Timeout: host.NoTimeout, WaitDelay: time.Hour})
		sink.CloseWithError(err)
	}()
	return stream
}

func damaged(err error) error {
	switch {
	case err == nil:
		return nil
	case strings.HasPrefix(err.Error(), "xz: ") && strings.Contains(err.Error(), "filter"):
		return module.NotServed("gopack cannot read an xz file that was made with a filter for machine code (%v)", err)
	}
	return fmt.Errorf("the archive is damaged or cut short: %w", err)
}

// checkedReader blames the archive for its read errors, so that they are not taken for errors of writing.
type checkedReader struct{ io.Reader }

func (r checkedReader) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	if err != io.EOF {
		err = damaged(err)
	}
	return n, err
}

func (a *archive) eachOfZip(visit visitor) error {
	const bzip2Method = 12
	a.zip.RegisterDecompressor(bzip2Method, func(packed io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(packed)) })
	for _, entry := range a.zip.File {
		if err := a.visitZipEntry(entry, visit); err != nil {
			return err
		}
	}
	return nil
}

func (a *archive) visitZipEntry(entry *zip.File, visit visitor) error {
	const encrypted, longestLink = 1, 4096
	if entry.Flags&encrypted != 0 {
		return fmt.Errorf("%s is encrypted", entry.Name)
	}
	content, err := entry.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return module.NotServed("gopack cannot read %s, which is packed with method %d of zip", entry.Name, entry.Method)
	} else if err != nil {
		return damaged(err)
	}
	defer content.Close()
	header := a.zipHeader(entry)
	if header.Typeflag == tar.TypeSymlink {
		target, err := io.ReadAll(io.LimitReader(content, longestLink))
		if header.Linkname = string(target); err != nil {
			return damaged(err)
		}
	}
	return visit(header, checkedReader{content})
}

// zipHeader reads an entry as unzip does: set-ID bits are dropped, and a time with no zone is local time.
func (a *archive) zipHeader(entry *zip.File) *tar.Header {
	const dos, unix, macOS = 0, 3, 19
	header := &tar.Header{Name: entry.Name, Typeflag: tar.TypeReg, Size: int64(entry.UncompressedSize64), ModTime: entry.Modified}
	if when := entry.Modified; when.Location() == time.UTC {
		header.ModTime = time.Date(when.Year(), when.Month(), when.Day(), when.Hour(), when.Minute(), when.Second(), 0, time.Local)
	}
	system, mode := entry.CreatorVersion>>8, entry.Mode()
	if system == dos && !strings.Contains(entry.Name, "/") {
		header.Name = strings.ReplaceAll(entry.Name, `\`, "/")
	}
	fresh := fs.FileMode(0o666)
	if strings.HasSuffix(header.Name, "/") {
		header.Typeflag, fresh = tar.TypeDir, 0o777
	} else if mode&fs.ModeSymlink != 0 {
		header.Typeflag = tar.TypeSymlink
	}
	if (system != unix && system != macOS) || entry.ExternalAttrs>>16 == 0 {
		// Such an entry says only whether it is read-only.
		const readOnly = 1
		if mode = fresh &^ a.host.Umask; entry.ExternalAttrs&readOnly != 0 && header.Typeflag != tar.TypeDir {
			mode &^= 0o222
		}
	}
	header.Mode = int64(mode.Perm())
	return header
}
