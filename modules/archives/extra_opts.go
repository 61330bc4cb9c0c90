package archives

import (
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"gopack/internal/module"
	"gopack/internal/python/fnmatch"
)

// settings say which entries are unpacked, under which names, and how. They come from the task and from its extra_opts.
type settings struct {
	isZip            bool
	include, exclude []string
	// wildcards and unanchored apply to include. anchored applies to exclude.
	wildcards, unanchored, anchored bool
	renames                         []rename
	strip                           int
	flatten                         bool

	sameOwner, numericOwner, samePermissions bool
	keepNewer, keepOld, keepFolders          bool
}

// readExtraOpts reads the options of GNU tar, or of unzip, that we serve. Any other leaves the task to Python.
func (s *settings) readExtraOpts(words []string) error {
	flags := pflag.NewFlagSet("extra_opts", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Usage = func() {}
	set := func(target *bool, to bool, name, short string) {
		flags.BoolFuncP(name, short, "", func(string) error { *target = to; return nil })
	}
	// These ask for what we do anyway: the format is told by the content, and files are overwritten.
	var usual bool
	if s.isZip {
		set(&s.flatten, true, "j", "j")
		set(&s.keepOld, true, "n", "n")
		set(&usual, true, "o", "o")
		set(&usual, true, "q", "q")
	} else {
		flags.IntVar(&s.strip, "strip-components", 0, "")
		flags.Func("exclude", "", func(pattern string) error { s.exclude = append(s.exclude, pattern); return nil })
		flags.Func("add-file", "", func(name string) error { s.include = append(s.include, name); return nil })
		flags.Func("transform", "", s.addRenames)
		flags.Func("xform", "", s.addRenames)
		set(&s.wildcards, true, "wildcards", "")
		set(&s.unanchored, true, "no-anchored", "")
		set(&s.anchored, true, "anchored", "")
		set(&s.sameOwner, true, "same-owner", "")
		set(&s.sameOwner, false, "no-same-owner", "o")
		set(&s.numericOwner, true, "numeric-owner", "")
		set(&s.samePermissions, true, "preserve-permissions", "p")
		set(&s.samePermissions, true, "same-permissions", "")
		set(&s.samePermissions, false, "no-same-permissions", "")
		set(&s.keepNewer, true, "keep-newer-files", "")
		set(&s.keepOld, true, "skip-old-files", "")
		set(&s.keepFolders, true, "no-overwrite-dir", "")
		for name, short := range map[string]string{
			"gzip": "z", "gunzip": "", "bzip2": "j", "xz": "J", "zstd": "", "auto-compress": "a",
			"overwrite": "", "keep-directory-symlink": "", "show-transformed-names": "", "show-stored-names": "",
		} {
			set(&usual, true, name, short)
		}
	}
	if err := flags.Parse(spelledOut(flags, words)); err != nil || s.strip < 0 || (s.isZip && flags.NArg() > 0) {
		return module.NotServed("gopack does not support extra_opts %q", words)
	}
	s.include = append(s.include, flags.Args()...)
	return nil
}

// spelledOut completes long options, which tar lets people shorten, as in --strip=1.
func spelledOut(flags *pflag.FlagSet, words []string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		name, _, _ := strings.Cut(word, "=")
		short, isLong := strings.CutPrefix(name, "--")
		// A start of fewer letters could also stand for one of tar's options that we do not know.
		if !isLong || len(short) < len("strip") || flags.Lookup(short) != nil {
			continue
		}
		var candidates []string
		flags.VisitAll(func(flag *pflag.Flag) {
			if strings.HasPrefix(flag.Name, short) {
				candidates = append(candidates, flag.Name)
			}
		})
		if len(candidates) == 1 {
			words[i] = "--" + candidates[0] + word[len(name):]
		}
	}
	return words
}

// selects reports whether an entry is unpacked, and marks in used the patterns of include that name it.
func (s *settings) selects(name string, used map[string]bool) bool {
	included := len(s.include) == 0
	for _, pattern := range s.include {
		if s.matches(pattern, name, s.wildcards, !s.unanchored) {
			included, used[pattern] = true, true
		}
	}
	return included && !slices.ContainsFunc(s.exclude, func(pattern string) bool { return s.matches(pattern, name, true, s.anchored) })
}

// matches follows unzip or tar. For tar, a pattern that matches a folder also matches all that is in it.
func (s *settings) matches(pattern, name string, wildcards, anchored bool) bool {
	if s.isZip {
		return fnmatch.Match(pattern, name)
	}
	pattern, name = strings.TrimRight(pattern, "/"), strings.TrimRight(name, "/")
	for {
		if name == pattern || strings.HasPrefix(name, pattern+"/") ||
			(wildcards && (fnmatch.Match(pattern, name) || fnmatch.Match(pattern+"/*", name))) {
			return true
		}
		var more bool
		if _, name, more = strings.Cut(name, "/"); anchored || !more {
			return false
		}
	}
}

// nameOnDisk returns an entry's name below dest. It is empty if nothing is left of it.
func (s *settings) nameOnDisk(name string) string {
	isFolder := strings.HasSuffix(name, "/")
	if s.flatten && isFolder {
		return ""
	} else if s.flatten {
		return path.Base(name)
	}
	name = strings.TrimLeft(s.renamed(name), "/")
	for range min(s.strip, len(name)) {
		_, name, _ = strings.Cut(name, "/")
		name = strings.TrimLeft(name, "/")
	}
	return name
}

// rename is one expression of --transform.
type rename struct {
	pattern     *regexp.Regexp
	replacement string
	everywhere  bool
}

func (s *settings) renamed(name string) string {
	name, isFolder := strings.CutSuffix(name, "/")
	for _, r := range s.renames {
		if r.everywhere {
			name = r.pattern.ReplaceAllString(name, r.replacement)
		} else if match := r.pattern.FindStringSubmatchIndex(name); match != nil {
			name = name[:match[0]] + string(r.pattern.ExpandString(nil, r.replacement, name, match)) + name[match[1]:]
		}
	}
	if isFolder {
		return name + "/"
	}
	return name
}

// addRenames reads sed's `s/pattern/replacement/flags`, or several with semicolons between them.
func (s *settings) addRenames(script string) error {
	for script != "" {
		if len(script) < 2 || script[0] != 's' {
			return fmt.Errorf("%s is not a substitution", script)
		}
		quoted := regexp.QuoteMeta(script[1:2])
		part := `((?:\\.|[^\\` + quoted + `])*)` + quoted
		syntax, err := regexp.Compile(`^s` + quoted + part + part + `([gix]*)(?:;|$)`)
		if err != nil {
			return err
		}
		match := syntax.FindStringSubmatch(script)
		if match == nil {
			return fmt.Errorf("%s is not a substitution that we know", script)
		}
		r, err := newRename(match[1], match[2], match[3])
		if err != nil {
			return err
		}
		s.renames, script = append(s.renames, r), script[len(match[0]):]
	}
	return nil
}

func newRename(pattern, replacement, flags string) (r rename, err error) {
	if regexp.MustCompile(`\\[[:alpha:]<>0]`).MatchString(pattern + " " + replacement) {
		return r, fmt.Errorf("%s has an escape that we do not know", pattern)
	}
	if !strings.Contains(flags, "x") {
		// In a basic expression these characters are special with a backslash, and ordinary without one.
		pattern = regexp.MustCompile(`\[\^?\]?[^\]]*\]|\\.|[(){}+?|]`).ReplaceAllStringFunc(pattern, func(token string) string {
			if len(token) == 1 {
				return `\` + token
			} else if token[0] == '\\' && strings.Contains("(){}+?|", token[1:]) {
				return token[1:]
			}
			return token
		})
	}
	if strings.Contains(flags, "i") {
		pattern = "(?i)" + pattern
	}
	r.everywhere = strings.Contains(flags, "g")
	r.replacement = regexp.MustCompile(`\\.|[&$]`).ReplaceAllStringFunc(replacement, func(token string) string {
		switch last := token[len(token)-1:]; {
		case token == "&":
			return "${0}"
		case last == "$":
			return "$$"
		case last >= "1" && last <= "9":
			return "${" + last + "}"
		}
		return token[1:]
	})
	if r.pattern, err = regexp.Compile(pattern); err == nil {
		r.pattern.Longest()
	}
	return r, err
}
