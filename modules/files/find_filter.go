package files

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/memory"
	"gopack/internal/module/textfile"
	"gopack/internal/python/fnmatch"
	"gopack/internal/python/pyregexp"
)

// filter holds the conditions of a find task: first as options, and then in compiled form.
type filter struct {
	Patterns, Excludes                         []string
	FileType, Encoding, AgeStamp               string
	Contains, Age, Size                        *string
	Mode                                       any
	UseRegex, ReadWholeFile, ExactMode, Hidden bool

	patterns, excludes []namePattern
	contains           *pyregexp.Pattern
	encoding           textfile.Encoding
	age, size          bound
	mode               *fileattr.Mode
	now                float64
}

func (f *filter) compile(h *host.Host) (err error) {
	f.now = float64(h.Now().UnixNano()) / 1e9
	if f.patterns, err = f.namePatterns("patterns", f.Patterns); err != nil {
		return err
	}
	if f.excludes, err = f.namePatterns("excludes", f.Excludes); err != nil {
		return err
	}
	if f.Contains != nil && f.FileType == "file" {
		if f.contains, err = compilePattern("contains", *f.Contains, 0); err != nil {
			return err
		}
		if f.encoding, err = textfile.LookupEncoding(f.Encoding); err != nil {
			return err
		}
	}
	if f.age, err = parseBound("age", f.Age, "smhdw", []float64{1, 60, 3600, 86400, 604800}); err != nil {
		return err
	}
	if f.size, err = parseBound("size", f.Size, "bkmgt", []float64{1, 1 << 10, 1 << 20, 1 << 30, 1 << 40}); err != nil {
		return err
	}
	if mode, isText := f.Mode.(string); f.Mode != nil && !isText {
		return fmt.Errorf("mode must be quoted, as in '0644'; got %v", f.Mode)
	} else if mode != "" {
		f.mode, err = fileattr.ParseMode(h, mode)
	}
	return err
}

// namePattern reports whether a file's name fits a shell pattern or a regular expression.
type namePattern func(name string) (bool, error)

func (f *filter) namePatterns(key string, sources []string) (patterns []namePattern, err error) {
	for _, source := range sources {
		if !f.UseRegex {
			patterns = append(patterns, func(name string) (bool, error) { return fnmatch.Match(source, name), nil })
			continue
		}
		pattern, err := compilePattern(key, source, 0)
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, func(name string) (bool, error) {
			match, err := pattern.Match(name)
			return match != nil, err
		})
	}
	return patterns, nil
}

// bound is a minimum or, if it is negative, a maximum. Nil means no limit.
type bound = *float64

func parseBound(name string, given *string, units string, scales []float64) (bound, error) {
	if given == nil {
		return nil, nil
	}
	text, scale := strings.ToLower(*given), 1.0
	for i, unit := range units {
		if digits, found := strings.CutSuffix(text, string(unit)); found {
			text, scale = digits, scales[i]
			break
		}
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return nil, fmt.Errorf("failed to process %s: %q is not a whole number with at most one of the units %s", name, *given, units)
	}
	return new(float64(number) * scale), nil
}

func within(b bound, actual float64) bool {
	return b == nil || (*b >= 0 && actual >= *b) || (*b < 0 && actual <= -*b)
}

func (f *filter) acceptsName(name string) (bool, error) {
	if strings.HasPrefix(name, ".") && !f.Hidden {
		return false, nil
	}
	if included, err := anyMatches(f.patterns, name); !included && len(f.patterns) > 0 {
		return false, err
	}
	excluded, err := anyMatches(f.excludes, name)
	return !excluded && err == nil, err
}

func anyMatches(patterns []namePattern, name string) (bool, error) {
	for _, matches := range patterns {
		if found, err := matches(name); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

func (f *filter) acceptsStatus(status *unix.Stat_t) bool {
	kind, bits := uint32(status.Mode)&unix.S_IFMT, uint32(status.Mode)&fileattr.PermissionBits
	kinds := map[string]uint32{"any": kind, "directory": unix.S_IFDIR, "file": unix.S_IFREG, "link": unix.S_IFLNK}
	stamps := map[string]unix.Timespec{"atime": status.Atim, "ctime": status.Ctim, "mtime": status.Mtim}
	switch wanted := f.mode.Applied(0, false); {
	case kinds[f.FileType] != kind,
		!within(f.age, f.now-float64(seconds(stamps[f.AgeStamp]))),
		kind == unix.S_IFREG && !within(f.size, float64(status.Size)):
		return false
	case f.mode == nil:
		return true
	case f.ExactMode:
		return bits == wanted
	default:
		return bits&wanted != 0
	}
}

// acceptsContent is false for a file that cannot be read, as in the builtin.
func (f *filter) acceptsContent(path string) (bool, error) {
	if f.contains == nil {
		return true, nil
	}
	ends := textfile.LineEnds{Literal: f.contains.Mentions('\r')}
	var source *bufio.Reader
	if f.ReadWholeFile || !f.encoding.IsUTF8() {
		raw, readErr := memory.ReadFile(path)
		if errors.Is(readErr, memory.ErrTooLarge) {
			return false, readErr
		}
		// Decode remembers the byte order, so each file gets its own copy.
		encoding := f.encoding
		text, err := encoding.Decode(memory.AsText(raw))
		if readErr != nil || err != nil {
			return false, nil
		}
		if f.ReadWholeFile {
			match, err := f.contains.Search(ends.Normalize(strings.TrimPrefix(text, textfile.ByteOrderMark)))
			return match != nil, err
		}
		source = bufio.NewReader(strings.NewReader(text))
	} else {
		file, err := os.Open(path)
		if err != nil {
			return false, nil
		}
		defer file.Close()
		source = bufio.NewReader(file)
	}
	for skip := textfile.ByteOrderMark; ; skip = "" {
		line, err := readLine(source)
		if err != nil {
			return false, fmt.Errorf("a line of %s %w", path, err)
		} else if line == "" {
			return false, nil
		}
		if match, err := f.contains.Match(ends.Normalize(strings.TrimPrefix(line, skip))); match != nil || err != nil {
			return match != nil, err
		}
	}
}

// readLine is ReadString with a limit, because a disk image may have no line break. Its only error is that limit.
func readLine(source *bufio.Reader) (string, error) {
	line := memory.Buffer{Limit: memory.File}
	for {
		piece, err := source.ReadSlice('\n')
		if _, _ = line.Write(piece); line.Err != nil || !errors.Is(err, bufio.ErrBufferFull) {
			return line.Take(), line.Err
		}
	}
}
