// Package image holds the modules that pull, build, tag, push, load and save Docker's images.
package image

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/distribution/reference"
	"github.com/tidwall/gjson"

	"gopack/internal/engine/docker"
	"gopack/internal/module"
	"gopack/internal/option"
)

var (
	tagOption    = option.Option{Name: "tag", Default: "latest", Doc: "The tag, if `name` has none."}
	imageReturn  = module.Return{Name: "image", Type: option.Dict, Doc: "What `docker image inspect` shows, or an empty mapping."}
	actionReturn = module.Return{Name: "actions", Type: option.List, Doc: "What was done, or would be in check mode."}
)

// name is an image's name, or its ID. The tag may be a digest.
type name struct{ repository, tag string }

// parseName splits a name, which takes the given tag if it has none.
func parseName(text, tag string) (name, error) {
	if docker.IsImageID(text) {
		return name{repository: text}, nil
	}
	if tag != "" && reference.TagRegexp.FindString(tag) != tag {
		return name{}, fmt.Errorf("%q is not a valid docker tag", tag)
	}
	n := name{text, cmp.Or(tag, "latest")}
	if repository, digest, found := strings.Cut(text, "@"); found {
		n = name{repository, digest}
	} else if at := strings.LastIndex(text, ":"); at > strings.LastIndex(text, "/") {
		n = name{text[:at], text[at+1:]}
	}
	if _, err := reference.ParseNormalizedNamed(text); err != nil {
		return n, fmt.Errorf("%q is not an image's name: %w", text, err)
	}
	return n, nil
}

func (n name) isID() bool      { return n.tag == "" }
func (n name) hasDigest() bool { return strings.Contains(n.tag, ":") }

func (n name) String() string {
	switch {
	case n.isID():
		return n.repository
	case n.hasDigest():
		return n.repository + "@" + n.tag
	}
	return n.repository + ":" + n.tag
}

func inspect(daemon *docker.Client, n name) (docker.Image, error) {
	return daemon.Image(n.String(), docker.Platform{})
}

// shown returns an image as a result holds it.
func shown(image docker.Image) map[string]any {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(image.JSON, &fields)
	result := map[string]any{}
	for key, raw := range fields {
		result[key] = raw
	}
	// Older daemons show the last instruction of a build, as `|2 NAME=VALUE NAME=VALUE COMMAND…` if it had two arguments.
	if config, isMapping := gjson.GetBytes(image.JSON, "ContainerConfig").Value().(map[string]any); isMapping {
		words, _ := config["Cmd"].([]any)
		count := 0
		if len(words) > 0 {
			_, _ = fmt.Sscanf(fmt.Sprint(words[0]), "|%d", &count)
		}
		for i := 1; i <= count && i < len(words); i++ {
			argument, _, _ := strings.Cut(fmt.Sprint(words[i]), "=")
			words[i], result["ContainerConfig"] = argument+"="+module.Masked, config
		}
	}
	return result
}

// idOrAbsence is one side of a diff.
func idOrAbsence(id string) map[string]any {
	if id == "" {
		return map[string]any{"exists": false}
	}
	return map[string]any{"id": id}
}
