package image

import (
	"gopack/internal/engine/docker"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/docker/common"
)

// Info is docker_image_info.
var Info = &module.Module{
	Name: "docker_image_info", Peers: []string{"community.docker.docker_image_info"}, Group: "docker",
	Summary:     "Describe Docker images",
	Description: []string{"Returns what `docker image inspect` shows. An image that the host lacks is left out of the result."},
	Options: common.WithAPIOptions(option.Table{
		{Name: "name", Type: option.List, Elements: option.Str, Doc: "The images' names or IDs. Unset, all are described."},
	}),
	Examples: "- name: Look at the web server's image\n  gopack.core.docker_image_info:\n    name: web:1.4\n  register: found\n",
	Returns:  []module.Return{{Name: "images", Type: option.List, Doc: "One mapping for each image."}},
	Logic:    module.Plans(runInfo),
}

type infoOptions struct {
	common.APIOptions
	Name []string
}

func runInfo(call *module.Call, o *infoOptions) (*module.Plan, error) {
	daemon, err := o.Connect(call)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, text := range o.Name {
		// What is not a name is not on the host.
		if n, err := parseName(text, ""); err == nil {
			names = append(names, n.String())
		}
	}
	if len(o.Name) == 0 {
		listed, err := daemon.Get("/images/json", nil)
		if err != nil {
			return nil, err
		}
		for _, id := range listed.Get("#.Id").Array() {
			names = append(names, id.Str)
		}
	}
	images := []any{}
	for _, name := range names {
		image, err := daemon.Image(name, docker.Platform{})
		if err != nil {
			return nil, err
		} else if image.ID != "" {
			images = append(images, shown(image))
		}
	}
	call.Result["images"] = images
	return nil, nil
}
