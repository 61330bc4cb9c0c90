package files

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	thehost "gopack/internal/host"

	"golang.org/x/sys/unix"

	"gopack/internal/host/fileattr"
	"gopack/internal/option"
	"gopack/internal/python/fnmatch"
	"gopack/internal/python/pyregexp"
)

// filter is the conditions of a find task.
type filter struct {
	args               option.Args
	patterns, excludes []namePattern
	contains           *pyregexp.Pattern
	codec              codec
	age, size          bound
	mode               *fileattr.Mode
	now                float64
}

func newFilter(args option.Args) (f *filter, err error) {
	f = &filter{args: args, now: float64(time.Now().UnixNano()) / 1e9}
	if f.patterns, err = namePatterns(args, "patterns"); err != nil {
		return nil, err
	}
	if f.excludes, err = namePatterns(args, "excludes"); err != nil {
		return nil, err
	}
	if args.Has("contains") && args.String("file_type") == "file" {
		if f.contains, err = compilePattern("contains", args.String("contains"), 0); err != nil {
			return nil, err
		}
		if f.codec, err = codecNamed(args.String("encoding")); err != nil {
			return nil, err
		}
	}
	if f.age, err = parseBound(args, "age", "smhdw", []float64{1, 60, 3600, 86400, 604800}); err != nil {
		return nil, err
	}
	if f.size, err = parseBound(args, "size", "bkmgt", []float64{1, 1 << 10, 1 << 20, 1 << 30, 1 << 40}); err != nil {
		return nil, err
	}
	if mode, isText := args.Value("mode").(string); args.Has("mode") && !isText {
		return nil, fmt.Errorf("mode must be quoted, as in '0644'; got %v", args.Value("mode"))
	} else if mode != "" {
		f.mode, err = fileattr.ParseMode(thehost.TODO(), mode)
	}
	return f, err
}

// namePattern reports whether a file's name fits a shell pattern or a regular expression.
type namePattern func(name string) (bool, error)

func namePatterns(args option.Args, key string) (patterns []namePattern, err error) {
	for _, source := range args.Strings(key) {
		if !args.Bool("use_regex") {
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

// bound is a least value or, if negative, a greatest. Nil admits all.
type bound = *float64

func parseBound(args option.Args, name, units string, scales []float64) (bound, error) {
	if !args.Has(name) {
		return nil, nil
	}
	text, scale := strings.ToLower(args.String(name)), 1.0
	for i, unit := range units {
		if digits, found := strings.CutSuffix(text, string(unit)); found {
			text, scale = digits, scales[i]
			break
		}
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return nil, fmt.Errorf("failed to process %s: %q is not a whole number with at most one of the units %s", name, args.String(name), units)
	}
	return new(float64(number) * scale), nil
}

func admits(b bound, actual float64) bool {
	return b == nil || (*b >= 0 && actual >= *b) || (*b < 0 && actual <= -*b)
}

func (f *filter) acceptsName(name string) (bool, error) {
	if strings.HasPrefix(name, ".") && !f.args.Bool("hidden") {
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
	case kinds[f.args.String("file_type")] != kind,
		!admits(f.age, f.now-seconds(stamps[f.args.String("age_stamp")])),
		kind == unix.S_IFREG && !admits(f.size, float64(status.Size)):
		return false
	case f.mode == nil:
		return true
	case f.args.Bool("exact_mode"):
		return bits == wanted
	default:
		return bits&wanted != 0
	}
}

// acceptsContent takes a file that cannot be read for one that does not match, as the builtin does.
func (f *filter) acceptsContent(path string) (bool, error) {
	if f.contains == nil {
		return true, nil
	}
	ends, whole := lineEnds{literal: f.contains.Mentions('\r')}, f.args.Bool("read_whole_file")
	var source *bufio.Reader
	if whole || f.codec.scheme != nil {
		raw, readErr := readWhole(path)
		codec := f.codec
		text, err := codec.read(string(raw))
		if readErr != nil || err != nil {
			return false, nil
		}
		if whole {
			match, err := f.contains.Search(ends.seen(strings.TrimPrefix(text, string(byteOrderMark))))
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
	for skip := string(byteOrderMark); ; skip = "" {
		line, _ := source.ReadString('\n')
		if line == "" {
			return false, nil
		}
		if match, err := f.contains.Match(ends.seen(strings.TrimPrefix(line, skip))); match != nil || err != nil {
			return match != nil, err
		}
	}
}
