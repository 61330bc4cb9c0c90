package workload

import (
	"maps"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sys/unix"

	"gopack/internal/converge"
)

// EntryFiles are env files or label files. Podman reads their KEY=VALUE lines once, when it makes the container or pod.
type EntryFiles struct {
	Paths []string
	// Created is when the container or pod was made.
	Created time.Time
	// Have holds the entries that it has, from all sources.
	Have map[string]string
	// Inherited is optional. It returns the entries that the image gives.
	Inherited func() map[string]string
	// Overrides holds the entries that win over the files.
	Overrides []string
	// BuiltIn holds the keys that Podman may add itself. One that ends in `*` is a prefix.
	BuiltIn []string
}

// Compare reports the keys whose values are no longer those in the files. It shows no values, which are often passwords.
func (f EntryFiles) Compare(option string) converge.Differences {
	want, edited := map[string]string{}, false
	ignored := slices.Collect(maps.Keys(EntriesByKey(f.Overrides)))
	for _, path := range f.Paths {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return nil
		}
		content, err := os.ReadFile(path)
		if err != nil {
			// The container keeps what it was given, and a file of passwords is often removed afterwards.
			return nil
		}
		ignored = append(ignored, readEntries(string(content), want)...)
		edited = edited || touchedSince(path, f.Created)
	}
	var changed []string
	for key, text := range want {
		// In what inspect shows, JSON has replaced the bytes that are not UTF-8. The conversion to runes does the same.
		if have, present := f.Have[key]; !matchesKey(ignored, key) && (!present || have != string([]rune(text))) {
			changed = append(changed, key)
		}
	}
	// A key with no known source was removed from a file, or came from containers.conf. If no file was edited, it is the latter.
	if edited {
		var inherited map[string]string
		if f.Inherited != nil {
			inherited = f.Inherited()
		}
		for key, have := range f.Have {
			_, wanted := want[key]
			original, fromImage := inherited[key]
			if !wanted && !matchesKey(ignored, key) && !matchesKey(f.BuiltIn, key) && (!fromImage || original != have) {
				changed = append(changed, key)
			}
		}
	}
	slices.Sort(changed)
	return NamesOnly(option, changed, " (as it was)", " (as it is now)")
}

// NamesOnly returns a difference that shows names with a remark in place of their values. It is empty without names.
func NamesOnly(option string, names []string, before, after string) (found converge.Differences) {
	var old, now []string
	for _, name := range names {
		old, now = append(old, name+before), append(now, name+after)
	}
	if len(names) > 0 {
		found.Add(option, old, now)
	}
	return found
}

// EntriesByKey splits KEY=VALUE entries.
func EntriesByKey(entries []string) map[string]string {
	byKey := map[string]string{}
	for _, entry := range entries {
		key, text, _ := strings.Cut(entry, "=")
		byKey[key] = text
	}
	return byKey
}

// readEntries reads a file as Podman does: there is no quoting, and only leading space is dropped.
// It returns the keys, or prefixes with `*`, that take their values from Podman's environment.
func readEntries(content string, into map[string]string) (passedOn []string) {
	for line := range strings.Lines(content) {
		line = strings.TrimLeftFunc(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), func(r rune) bool {
			return r < unicode.MaxASCII && unicode.IsSpace(r)
		})
		switch key, text, hasValue := strings.Cut(line, "="); {
		case line == "" || line[0] == '#':
		case hasValue:
			into[string([]rune(key))] = text
		default:
			passedOn = append(passedOn, key)
		}
	}
	return passedOn
}

func matchesKey(patterns []string, key string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, isPrefix := strings.CutSuffix(pattern, "*")
		return pattern == key || isPrefix && strings.HasPrefix(key, prefix)
	})
}

// touchedSince uses the time of the inode's last change, because a copy may keep the modification time.
func touchedSince(path string, moment time.Time) bool {
	return slices.ContainsFunc([]func(string, *unix.Stat_t) error{unix.Stat, unix.Lstat}, func(stat func(string, *unix.Stat_t) error) bool {
		var info unix.Stat_t
		return stat(path, &info) == nil && time.Unix(info.Ctim.Unix()).After(moment)
	})
}
