package grammar

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// The meanings of values that have parts, or options inside them.

// options sorts a comma-separated list, less the entries that spell out a default.
func options(list []string, defaults ...string) string {
	return strings.Join(slices.DeleteFunc(sortedSet(list), func(entry string) bool {
		return entry == "" || slices.Contains(defaults, entry)
	}), ",")
}

func label(text string) []string {
	key, value, _ := strings.Cut(text, "=")
	return one(key + "=" + value)
}

func hostEntry(text string) []string {
	names, ip, _ := strings.Cut(text, ":")
	var entries []string
	for name := range strings.SplitSeq(names, ";") {
		entries = append(entries, name+":"+address(ip)[0])
	}
	return entries
}

// ports reads [[IP:][HOST]:]CONTAINER[/PROTOCOL], where the ports may be ranges.
func ports(text string) []string {
	rest, protocol, _ := strings.Cut(text, "/")
	if protocol == "" {
		protocol = "tcp"
	}
	rest, inside := cutLastField(rest)
	ip, outside := cutLastField(rest)
	if ip = address(strings.Trim(ip, "[]"))[0]; ip == "0.0.0.0" {
		ip = ""
	}
	first, last, ok := span(inside)
	hostFirst, hostLast, fixed := span(outside)
	if !ok || outside != "" && (!fixed || hostLast-hostFirst != last-first) {
		return one(text)
	}
	var mappings []string
	for offset := range last - first + 1 {
		host := ""
		if fixed && hostFirst != 0 {
			host = fmt.Sprint(hostFirst + offset)
		}
		mappings = append(mappings, fmt.Sprintf("%s:%s:%d/%s", ip, host, first+offset, strings.ToLower(protocol)))
	}
	return mappings
}

func cutLastField(text string) (rest, field string) {
	i := strings.LastIndexByte(text, ':')
	return text[:max(i, 0)], text[i+1:]
}

// volume reads [SOURCE:]TARGET[:OPTIONS].
func volume(text string) []string {
	parts := strings.SplitN(text, ":", 3)
	if len(parts) == 1 {
		return cleanPath(text)
	}
	if strings.HasPrefix(parts[0], "/") {
		parts[0] = path.Clean(parts[0])
	}
	parts = append(parts, "")
	return one(parts[0] + ":" + path.Clean(parts[1]) + ":" + options(strings.Split(parts[2], ","), "rw", "rprivate", "rbind"))
}

func tmpfs(text string) []string {
	target, list, _ := strings.Cut(text, ":")
	entries := strings.Split(list, ",")
	for i, entry := range entries {
		if amount, found := strings.CutPrefix(entry, "size="); found {
			entries[i] = "size=" + size(amount)[0]
		}
	}
	return one(path.Clean(target) + ":" + options(entries, "rw"))
}

func mount(text string) []string {
	entries := splitCommas(text)
	for i, entry := range entries {
		key, value, hasValue := strings.Cut(entry, "=")
		switch key {
		case "src", "source":
			if key = "source"; strings.HasPrefix(value, "/") {
				value = path.Clean(value)
			}
		case "dst", "dest", "destination", "target":
			key, value = "target", path.Clean(value)
		case "ro", "readonly", "rw", "readwrite":
			on := !hasValue || strings.EqualFold(value, "true")
			key, value = "ro", fmt.Sprint(on == (key == "ro" || key == "readonly"))
		case "tmpfs-size":
			value = size(value)[0]
		}
		entries[i] = key + "=" + value
	}
	// Only an image is mounted read-only unless it is said otherwise.
	return one(options(entries, fmt.Sprint("ro=", slices.Contains(entries, "type=image"))))
}

// Secret is one value of --secret.
type Secret struct {
	Source, Target string
	// AsEnv reports that the secret becomes a variable and not a file.
	AsEnv bool
	rest  []string
}

// ParseSecret reads NAME[,type=mount|env][,target=…][,…].
func ParseSecret(text string) Secret {
	var s Secret
	for entry := range strings.SplitSeq(text, ",") {
		switch key, value, hasValue := strings.Cut(entry, "="); {
		case !hasValue:
			s.Source = entry
		case key == "source":
			s.Source = value
		case key == "target":
			s.Target = value
		case key == "type":
			s.AsEnv = value == "env"
		case key == "mode":
			s.rest = append(s.rest, "mode="+octal(value)[0])
		default:
			s.rest = append(s.rest, entry)
		}
	}
	if s.Target == "" {
		s.Target = s.Source
	}
	return s
}

func secret(text string) []string {
	s := ParseSecret(text)
	return one(fmt.Sprintf("%s,env=%t,target=%s,%s", s.Source, s.AsEnv,
		strings.TrimPrefix(s.Target, "/run/secrets/"), options(s.rest, "uid=0", "gid=0", "mode=444")))
}

// networks reads NAME[:OPTIONS], or several names with commas between them.
func networks(text string) []string {
	name, list, hasOptions := strings.Cut(text, ":")
	switch {
	case !hasOptions:
		return strings.Split(text, ",")
	case name == "pasta" || name == "ns" || name == "container":
		// What follows is a command line, a path or a name.
		return one(text)
	}
	entries := strings.Split(list, ",")
	for i, entry := range entries {
		if key, value, _ := strings.Cut(entry, "="); key == "ip" || key == "ip6" || key == "mac" {
			entries[i] = key + "=" + address(value)[0]
		}
	}
	return one(strings.TrimSuffix(name+":"+options(entries), ":"))
}

// device reads HOST[:CONTAINER][:PERMISSIONS].
func device(text string) []string {
	parts := strings.Split(text, ":")
	if !strings.HasPrefix(text, "/") || len(parts) > 3 {
		return one(text)
	}
	target, permissions := parts[0], "rwm"
	for _, part := range parts[1:] {
		if strings.HasPrefix(part, "/") {
			target = part
		} else {
			permissions = part
		}
	}
	return one(parts[0] + ":" + target + ":" + strings.Join(sortedSet(strings.Split(permissions, "")), ""))
}

func deviceRate(text string) []string {
	name, rate := cutLastField(text)
	return one(name + ":" + size(rate)[0])
}

func securityOption(text string) []string {
	if !strings.Contains(text, "=") {
		text = strings.Replace(text, ":", "=", 1)
	}
	if text == "no-new-privileges=true" {
		return one("no-new-privileges")
	}
	return one(text)
}

func logOption(text string) []string {
	if amount, found := strings.CutPrefix(text, "max-size="); found {
		return one("max-size=" + size(amount)[0])
	}
	return one(text)
}

// ulimit reads NAME=SOFT[:HARD].
func ulimit(text string) []string {
	if _, limits, found := strings.Cut(text, "="); found && !strings.Contains(limits, ":") {
		return one(text + ":" + limits)
	}
	return one(text)
}
