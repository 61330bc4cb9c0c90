// Package common holds the options and small helpers that Docker's modules for images, logins, Compose and questions share.
package common

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/go-units"

	"gopack/internal/engine/docker"
	"gopack/internal/module"
	"gopack/internal/module/dockeroption"
	"gopack/internal/option"
	"gopack/internal/value"
)

// WithAPIOptions completes the table of a module that talks to the daemon. Its struct embeds APIOptions.
func WithAPIOptions(own option.Table) option.Table {
	return slices.Concat(own, dockeroption.Table(), option.Table{
		{Name: "debug", Type: option.Bool, Default: false, Doc: "Also return `api_version`, the version that was agreed with the daemon."},
	})
}

// APIOptions holds the options that WithAPIOptions adds.
type APIOptions struct {
	dockeroption.Options
	Debug bool
}

// Connect returns a client whose daemon has answered.
func (o APIOptions) Connect(call *module.Call) (*docker.Client, error) {
	if o.Timeout <= 0 {
		return nil, errors.New("timeout must be 1 or more")
	}
	daemon, err := docker.Connect(call.Host, o.Settings)
	if err != nil {
		return nil, err
	}
	if daemon.Warn = call.Warn; o.Debug {
		call.Result["api_version"] = daemon.API.ClientVersion()
	}
	return daemon, nil
}

// WithCLIOptions completes the table of a module that runs the docker program. Its struct embeds docker.CLISettings.
func WithCLIOptions(own option.Table) option.Table {
	table := append(slices.Clip(own),
		option.Option{Name: "docker_cli", Type: option.Path, Doc: "The `docker` program. Unset, it is looked up in `PATH`."},
		option.Option{Name: "cli_context", Doc: "The context of that program to use, in place of `docker_host`."})
	for _, row := range dockeroption.Table() {
		if row.Name == "docker_host" {
			row.Default, row.Doc = nil, row.Doc+" Unset, it is `"+docker.DefaultHost+"`."
		}
		if row.Name != "timeout" && row.Name != "use_ssh_client" {
			table = append(table, row)
		}
	}
	return table
}

// Text spells a value as Docker reads it.
func Text(v any) string {
	if truth, isBool := v.(bool); isBool {
		return strconv.FormatBool(truth)
	}
	return value.Str(v)
}

// Texts returns a mapping's values as text.
func Texts(dict *value.Dict) map[string]string {
	texts := map[string]string{}
	for key, item := range dict.All() {
		texts[key] = Text(item)
	}
	return texts
}

// Pairs returns a mapping's entries in order, each as its key, the separator and its value.
func Pairs(texts map[string]string, separator string) (pairs []string) {
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		pairs = append(pairs, key+separator+texts[key])
	}
	return pairs
}

// Filters reads a mapping whose values are one filter each, or a list of them.
func Filters(dict *value.Dict) map[string][]string {
	filters := map[string][]string{}
	for key, item := range dict.All() {
		items, isList := item.([]any)
		if !isList {
			items = []any{item}
		}
		for _, item := range items {
			filters[key] = append(filters[key], Text(item))
		}
	}
	return filters
}

// FilterQuery returns filters as the Engine API takes them.
func FilterQuery(dict *value.Dict) url.Values {
	return url.Values{"filters": {JSON(Filters(dict))}}
}

// JSON encodes maps and lists of text, which cannot fail.
func JSON(v any) string {
	encoded, _ := json.Marshal(v)
	return string(encoded)
}

// Bytes reads an option that holds a size.
func Bytes(option, text string) (int64, error) {
	count, err := units.RAMInBytes(strings.TrimSpace(text))
	if err != nil {
		return 0, fmt.Errorf("%s: %q is not a size such as 512M or 1G", option, text)
	}
	return count, nil
}
