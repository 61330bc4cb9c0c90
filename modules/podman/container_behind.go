package podman

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"gopack/internal/module"
	"gopack/internal/replace"
	"gopack/modules/podman/grammar"
)

// changesBehindNames lists the env files, label files and secrets of a command that no longer hold what the container got.
// Only names are shown: such files tend to hold passwords.
func changesBehindNames(podman *engine, command *grammar.Command, seen containerSurvey) replace.Differences {
	var found replace.Differences
	created := seen.container.Get("Created").Time()
	fromImage := func(path string) gjson.Result {
		if id := seen.container.Get("Image").Str; id != "" && id != seen.image.Get("Id").Str {
			image, _ := podman.inspect("image", id)
			return image.Get(path)
		}
		return seen.image.Get(path)
	}
	env := entryFiles{
		paths: command.Values["env-file"], have: entriesByKey(textsOfArray(seen.container.Get("Config.Env"))),
		inherited: func() map[string]string { return entriesByKey(textsOfArray(fromImage("Config.Env"))) },
		elsewhere: slices.Concat(command.Values["env"], command.Values["env-merge"], secretVariables(command)),
	}
	env.builtIn = podmansOwnVariables(command, env.have)
	env.compare(&found, "env_file", created)
	entryFiles{
		paths: command.Values["label-file"], have: textsOfObject(seen.container.Get("Config.Labels")),
		inherited: func() map[string]string { return textsOfObject(fromImage("Config.Labels")) },
		elsewhere: command.Values["label"], builtIn: []string{unitLabel},
	}.compare(&found, "label_file", created)

	if replaced := replacedSecrets(podman, command, seen); len(replaced) > 0 {
		found.Add("secrets", annotated(replaced, " (old data)"), annotated(replaced, " (new data)"))
	}
	return found
}

// podmansOwnVariables names those of a container's variables that Podman may have set by itself.
func podmansOwnVariables(command *grammar.Command, have map[string]string) []string {
	if command.On("env-host") {
		return []string{"*"}
	}
	names := []string{"HOME", "HOSTNAME", "container", "container_uuid", "NOTIFY_SOCKET", "LISTEN_*"}
	usual := map[string]string{"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "TERM": "xterm"}
	for _, proxy := range []string{"http_proxy", "https_proxy", "ftp_proxy", "no_proxy"} {
		usual[proxy], usual[strings.ToUpper(proxy)] = os.Getenv(proxy), os.Getenv(strings.ToUpper(proxy))
	}
	for name, text := range usual {
		if have[name] == text {
			names = append(names, name)
		}
	}
	return names
}

// containerIsStale says what has changed behind the names in a container's own command: its image, env files or secrets.
func containerIsStale(podman *engine, container gjson.Result, imageStrict bool) (replace.Differences, error) {
	command, err := commandOf(container)
	if err != nil {
		return nil, fmt.Errorf("cannot read the command that made the container %s: %w", container.Get("Name").Str, err)
	}
	seen := containerSurvey{container: container}
	if seen.secrets, err = inspectMany(podman, []string{"secret", "inspect"}, secretNamesOf(command)); err != nil {
		return nil, err
	}
	if name := localImageName(command.Image); name != "" && !command.On("rootfs") {
		if seen.image, err = podman.inspect("image", name); err != nil {
			return nil, err
		}
	}
	found := changesBehindNames(podman, command, seen)
	if id, wantedID := container.Get("Image").Str, seen.image.Get("Id").Str; imageStrict && wantedID != "" && wantedID != id {
		found.Add("image", shortened(id), shortened(wantedID))
	}
	return found, nil
}

func annotated(names []string, note string) (notes []string) {
	for _, name := range names {
		notes = append(notes, name+note)
	}
	return notes
}

func entriesByKey(entries []string) map[string]string {
	byKey := map[string]string{}
	for _, entry := range entries {
		key, text, _ := strings.Cut(entry, "=")
		byKey[key] = text
	}
	return byKey
}

// entryFiles are files of KEY=VALUE lines that Podman read once, when it made the container or pod.
type entryFiles struct {
	paths []string
	// have is what the container has, from all sources.
	have map[string]string
	// inherited returns what the image gives.
	inherited func() map[string]string
	// elsewhere holds the entries that override the files, and builtIn the keys that Podman may add itself.
	elsewhere, builtIn []string
}

func (f entryFiles) compare(found *replace.Differences, option string, created time.Time) {
	want, edited := map[string]string{}, false
	unknown := slices.Collect(maps.Keys(entriesByKey(f.elsewhere)))
	for _, path := range f.paths {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return
		}
		content, err := os.ReadFile(path)
		if err != nil {
			// The container runs on what it was given, and a file of passwords is often removed afterwards.
			return
		}
		unknown = append(unknown, readEntries(string(content), want)...)
		edited = edited || touchedSince(path, created)
	}
	var changed []string
	for key, text := range want {
		// JSON has replaced the bytes that are not UTF-8 in what inspect shows.
		if have, present := f.have[key]; !matchesKey(unknown, key) && (!present || have != string([]rune(text))) {
			changed = append(changed, key)
		}
	}
	// A key that nothing explains was removed from a file, or came from containers.conf. Only an edit can mean the first.
	if edited {
		inherited := f.inherited()
		for key, have := range f.have {
			_, wanted := want[key]
			original, fromImage := inherited[key]
			if !wanted && !matchesKey(unknown, key) && !matchesKey(f.builtIn, key) && (!fromImage || original != have) {
				changed = append(changed, key)
			}
		}
	}
	if len(changed) > 0 {
		slices.Sort(changed)
		found.Add(option, annotated(changed, " (as it was)"), annotated(changed, " (as it is now)"))
	}
}

// readEntries reads a file as Podman does: no quoting, and only leading space is dropped.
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

// touchedSince goes by the time of the inode's change, which a copy that keeps the modification time still moves.
func touchedSince(path string, moment time.Time) bool {
	return slices.ContainsFunc([]func(string, *unix.Stat_t) error{unix.Stat, unix.Lstat}, func(stat func(string, *unix.Stat_t) error) bool {
		var info unix.Stat_t
		return stat(path, &info) == nil && time.Unix(info.Ctim.Unix()).After(moment)
	})
}

func secretVariables(command *grammar.Command) (names []string) {
	for _, text := range command.Values["secret"] {
		if use := grammar.ParseSecret(text); use.AsEnv {
			names = append(names, use.Target)
		}
	}
	return names
}

// replacedSecrets names the secrets whose data is not what the container got.
// A file is copied when the container is made; a variable is read each time that it starts.
func replacedSecrets(podman *engine, command *grammar.Command, seen containerSurvey) (names []string) {
	for _, text := range command.Values["secret"] {
		use := grammar.ParseSecret(text)
		i := slices.IndexFunc(seen.secrets, func(secret gjson.Result) bool {
			return secret.Get("Spec.Name").Str == use.Source || secret.Get("ID").Str == use.Source
		})
		if i < 0 {
			continue
		}
		secret, container := seen.secrets[i], seen.container
		since := container.Get("Created").Time()
		if use.AsEnv {
			since = container.Get("State.StartedAt").Time()
		}
		if !secret.Get("UpdatedAt").Time().After(since) || use.AsEnv && !isUp(container) {
			continue
		}
		got, known := secretHandedIn(container, use, secret.Get("Spec.Name").Str)
		if data, err := readSecretData(podman, secret); !known || err != nil || !bytes.Equal(data, got) {
			names = append(names, use.Source)
		}
	}
	return names
}

// secretHandedIn returns the container's own copy of a secret, if we may read it.
func secretHandedIn(container gjson.Result, use grammar.Secret, name string) ([]byte, bool) {
	if !use.AsEnv {
		data, err := os.ReadFile(filepath.Join(container.Get("StaticDir").Str, "secrets", name))
		return data, err == nil
	}
	spec, _ := os.ReadFile(container.Get("OCIConfigPath").Str)
	text, found := entriesByKey(textsOfArray(gjson.GetBytes(spec, "process.env")))[use.Target]
	return []byte(text), found
}

// containerFacts is inspect's answer for the result. Podman 4 shows in it the data of secrets that are variables.
func containerFacts(container gjson.Result) json.RawMessage {
	shown := facts(container)
	command, err := commandOf(container)
	if err != nil {
		return shown
	}
	for _, entry := range container.Get("Config.Env").Array() {
		if key, _, _ := strings.Cut(entry.Str, "="); slices.Contains(secretVariables(command), key) {
			masked, _ := json.Marshal(key + "=" + module.Masked)
			shown = bytes.ReplaceAll(shown, []byte(entry.Raw), masked)
		}
	}
	return shown
}
