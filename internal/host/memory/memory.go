// Package memory limits what a task holds in memory. Past a limit the task fails with an error that names it.
// Without that, the runtime would die with no result.
package memory

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"unsafe"
)

// Limit is the most bytes of one kind of input.
type Limit struct {
	// Name ends the sentence "… is larger than the limit of 1 MiB for".
	Name  string
	Bytes int64
}

// The limits. docs/limits.md lists them.
var (
	File   = Limit{"a file that is read into memory", 1 << 30}
	Output = Limit{"a program's output", 256 << 20}
	Body   = Limit{"a response that is read into memory", 256 << 20}
	Answer = Limit{"an engine's answer", 128 << 20}
	Result = Limit{"a list in a result", 1 << 30}
)

// ErrTooLarge is wrapped by the error for an input past its limit. Put the input's name in front of that error.
var ErrTooLarge = errors.New("is larger than the limit")

const (
	// small is the size up to which we do not ask how much memory is free.
	small = 8 << 20
	// copies is how many times its size an input may need, at the worst.
	copies = 8
)

// Check refuses a size that is past the limit, or that the memory of this host cannot take.
func (l Limit) Check(size int64) error {
	if size > l.Bytes {
		return fmt.Errorf("%w of %d MiB for %s", ErrTooLarge, l.Bytes>>20, l.Name)
	}
	if size <= small {
		return nil
	}
	if room := freeAtFirstUse(); size > room/copies {
		return fmt.Errorf("%w of %d MiB for %s, which is an eighth of the %d MiB of memory that the task can get here",
			ErrTooLarge, max(room/copies, small)>>20, l.Name, room>>20)
	}
	return nil
}

// collectOften keeps garbage from doubling the heap. That is cheap, since a large input holds no pointers.
func collectOften() { debug.SetGCPercent(10) }

// Buffer collects bytes up to a limit. It grows by pieces, so it never holds its content twice while it grows.
type Buffer struct {
	Limit Limit
	// Err is set once a write was refused.
	Err    error
	pieces [][]byte
	size   int64
}

func (b *Buffer) Write(data []byte) (int, error) {
	if b.Err = cmp.Or(b.Err, b.Limit.Check(b.size+int64(len(data)))); b.Err != nil {
		return 0, b.Err
	}
	last := len(b.pieces) - 1
	if last < 0 || cap(b.pieces[last])-len(b.pieces[last]) < len(data) {
		b.pieces, last = append(b.pieces, make([]byte, 0, max(int64(len(data)), min(b.size, 1<<20)))), last+1
	}
	b.pieces[last], b.size = append(b.pieces[last], data...), b.size+int64(len(data))
	return len(data), nil
}

// Add is Write for text. The caller looks at Err in the end.
func (b *Buffer) Add(text string) { _, _ = b.Write(AsBytes(text)) }

// Take returns the content and empties the buffer. After a refusal there is no content.
func (b *Buffer) Take() string {
	var text strings.Builder
	if b.Err == nil {
		if b.size > small {
			runtime.GC()
		}
		text.Grow(int(b.size))
		for _, piece := range b.pieces {
			text.Write(piece)
		}
	}
	b.pieces, b.size = nil, 0
	return text.String()
}

// ReadAll is io.ReadAll with a limit.
func (l Limit) ReadAll(source io.Reader) (string, error) {
	buffer := Buffer{Limit: l}
	_, err := io.Copy(&buffer, source)
	return buffer.Take(), err
}

// ReadFile is os.ReadFile with the limit File. The error for a file that is too large has its path.
func ReadFile(path string) (_ []byte, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	defer func() {
		if errors.Is(err, ErrTooLarge) {
			err = fmt.Errorf("%s %w", path, err)
		}
	}()
	var content []byte
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		if err := File.Check(info.Size()); err != nil {
			return nil, err
		}
		if info.Size() > small {
			// The task may have read the same file before it took its lock.
			runtime.GC()
		}
		content = make([]byte, info.Size())
	}
	n, err := io.ReadFull(file, content)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	// A device, a file in /proc and a file that grows hold more than their size says.
	rest, err := File.ReadAll(file)
	return append(content[:n], rest...), err
}

// Reader returns a reader that fails once source has given more than the limit. The error begins with the subject.
func (l Limit) Reader(subject string, source io.ReadCloser) io.ReadCloser {
	return &limitedReader{ReadCloser: source, limit: l, subject: subject}
}

type limitedReader struct {
	io.ReadCloser
	limit   Limit
	subject string
	size    int64
}

func (r *limitedReader) Read(into []byte) (int, error) {
	if err := r.limit.Check(r.size); err != nil {
		return 0, fmt.Errorf("%s %w", r.subject, err)
	}
	n, err := r.ReadCloser.Read(into)
	r.size += int64(n)
	return n, err
}

// AsText returns the bytes as text, without a copy. Nothing may change them afterwards.
func AsText(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// AsBytes returns the text as bytes, without a copy. Nothing may change them.
func AsBytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }
