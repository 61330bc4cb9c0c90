package docker

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/docker/go-units"

	"gopack/internal/option"
	"gopack/internal/python/shellwords"
	"gopack/internal/value"
)

const (
	byteOrderMark = "\xef\xbb\xbf"
	// noEntrypoint is the one empty word with which the API clears the image's entrypoint.
	noEntrypoint = `[""]`
)

func words(v any) []string {
	items, _ := v.([]any)
	result := make([]string, len(items))
	for i, item := range items {
		result[i] = value.Str(item)
	}
	return result
}

// each converts the items of a list option.
func each[T any](v any, convert func(T) (any, error)) (any, error) {
	result := []any{}
	for _, item := range v.([]any) {
		converted, err := convert(item.(T))
		if err != nil {
			return nil, err
		}
		if converted != nil {
			result = append(result, converted)
		}
	}
	return result, nil
}

func buildWords(t *containerTask, v any) (any, error) {
	line := value.Str(v)
	if _, isList := v.([]any); isList {
		if t.CommandHandling == "correct" {
			return words(v), nil
		}
		line = strings.Join(words(v), " ")
	}
	split, err := shellwords.Split(line)
	if len(split) == 0 {
		return nil, err
	}
	return split, err
}

func buildEntrypoint(t *containerTask, v any) (any, error) {
	if len(words(v)) == 0 && t.CommandHandling == "correct" {
		return json.RawMessage(noEntrypoint), nil
	}
	return buildWords(t, v)
}

func buildEnv(t *containerTask, _ any) (any, error) {
	variables := entries{}
	if t.EnvFile != "" {
		data, err := os.ReadFile(t.EnvFile)
		if err == nil {
			variables, err = parseEnvFile(string(data))
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read env_file %s: %w", t.EnvFile, err)
		}
	}
	for name, item := range t.Env.All() {
		content, isText := item.(string)
		if !isText {
			return nil, fmt.Errorf("the value of %s is not text; put it in quotes, or use the string filter", name)
		}
		if name == "" || strings.Contains(name, "=") {
			return nil, fmt.Errorf("%q cannot name a variable", name)
		}
		variables[name] = content
	}
	result := []string{}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		result = append(result, name+"="+variables[name])
	}
	return result, nil
}

func parseEnvFile(content string) (entries, error) {
	if !utf8.ValidString(content) || strings.Contains(content, "\x00") {
		return nil, errors.New("it is not UTF-8 text; save it as that")
	}
	content = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(content, byteOrderMark))
	variables := entries{}
	for i, line := range strings.Split(content, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, item, found := strings.Cut(line, "=")
		if !found || name == "" || strings.ContainsAny(name, " \t") {
			return nil, fmt.Errorf("line %d is not NAME=value", i+1)
		}
		variables[name] = item
	}
	return variables, nil
}

func buildLabels(_ *containerTask, v any) (any, error)   { return labels(v.(*value.Dict)) }
func buildTexts(_ *containerTask, v any) (any, error)    { return texts(v.(*value.Dict)), nil }
func buildAttached(_ *containerTask, v any) (any, error) { return !v.(bool), nil }

func buildMAC(t *containerTask, _ any) (any, error) { return t.mac(), nil }

func buildCPUs(_ *containerTask, v any) (any, error) {
	return int64(math.Round(v.(float64) * 1e9)), nil
}

func buildSwap(t *containerTask, v any) (any, error) {
	if v == "unlimited" || v == "-1" {
		return -1, nil
	}
	return buildSize(t, v)
}

func buildSize(_ *containerTask, v any) (any, error) {
	count, err := units.RAMInBytes(strings.TrimSpace(value.Str(v)))
	if err != nil {
		return nil, fmt.Errorf("%q is not a size such as 512M or 1G", value.Str(v))
	}
	return count, nil
}

func buildHosts(_ *containerTask, v any) (any, error) {
	result := []string{}
	for name, address := range v.(*value.Dict).All() {
		result = append(result, name+":"+value.Str(address))
	}
	return result, nil
}

// buildNamespace names another container by its ID, so that we notice when that container is replaced.
func buildNamespace(t *containerTask, v any) (any, error) {
	name, shared := strings.CutPrefix(v.(string), "container:")
	if !shared {
		return v, nil
	}
	other, err := t.daemon.Container(name)
	if other != nil {
		return "container:" + other.ID, nil
	}
	if err == nil && !t.call.Check {
		err = fmt.Errorf("there is no container %s", name)
	}
	return v, err
}

func buildUlimits(_ *containerTask, v any) (any, error) {
	return each(v, func(limit string) (any, error) {
		if parts := strings.Split(limit, ":"); len(parts) == 2 || len(parts) == 3 {
			soft, softErr := strconv.ParseInt(parts[1], 10, 64)
			hard, hardErr := strconv.ParseInt(parts[len(parts)-1], 10, 64)
			if softErr == nil && hardErr == nil {
				return object{"Name": parts[0], "Soft": soft, "Hard": hard}, nil
			}
		}
		return nil, fmt.Errorf("%q is not NAME:SOFT[:HARD], such as nofile:1024:4096", limit)
	})
}

func buildDevices(_ *containerTask, v any) (any, error) {
	return each(v, func(device string) (any, error) {
		parts, permissions := strings.Split(device, ":"), "rwm"
		if last := parts[len(parts)-1]; len(parts) > 1 && last != "" && strings.Trim(last, "rwm") == "" {
			parts, permissions = parts[:len(parts)-1], last
		}
		if len(parts) > 2 || parts[0] == "" {
			return nil, fmt.Errorf("%q is not HOST_PATH[:PATH][:PERMISSIONS]", device)
		}
		return object{"PathOnHost": parts[0], "PathInContainer": parts[len(parts)-1], "CgroupPermissions": permissions}, nil
	})
}

func buildHealthcheck(t *containerTask, v any) (any, error) {
	given := v.(option.Args)
	keepsImageTest := !given.Has("test") && given.Bool("test_cli_compatible")
	if plain(asJSON(given.Value("test"))) == "" && !keepsImageTest {
		return object{"Test": []string{"NONE"}}, nil
	}
	return t.build(healthFields, given.Value)
}

func buildHealthTest(_ *containerTask, v any) (any, error) {
	if len(words(v)) == 0 {
		return []string{"CMD-SHELL", value.Str(v)}, nil
	}
	if !slices.Contains([]string{"CMD", "CMD-SHELL", "NONE"}, words(v)[0]) {
		return nil, errors.New("a list must begin with CMD, CMD-SHELL or NONE")
	}
	return v, nil
}

func buildDuration(_ *containerTask, v any) (any, error) {
	duration, err := time.ParseDuration(v.(string))
	if err != nil || duration < 0 {
		return nil, fmt.Errorf("%q is not a time such as 30s or 1m30s", v)
	}
	return duration, nil
}
