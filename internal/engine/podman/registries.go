package podman

import (
	"slices"
	"strings"
)

// RegistriesOf returns the registries that Podman may ask for these images.
func (c *Client) RegistriesOf(images []string) (registries []string, err error) {
	for _, image := range images {
		registries = append(registries, RegistryOf(image))
	}
	if slices.Contains(registries, "") {
		var searched []string
		searched, err = c.SearchedRegistries()
		registries = append(registries, searched...)
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(registries))), func(name string) bool { return name == "" }), err
}

// BaseImages returns what the FROM lines of a Containerfile name.
func BaseImages(containerfile string) (images []string) {
	for line := range strings.Lines(strings.TrimPrefix(containerfile, "\ufeff")) {
		words := slices.DeleteFunc(strings.Fields(line), func(word string) bool { return strings.HasPrefix(word, "--") })
		if len(words) > 1 && strings.EqualFold(words[0], "from") && words[1] != "scratch" {
			images = append(images, words[1])
		}
	}
	return images
}

// IsNameOf reports whether a name as a user gives it can stand for a full name with a tag.
func IsNameOf(given, full string) bool {
	return slices.ContainsFunc([]string{given, given + ":latest"}, func(name string) bool {
		return full == name || (RegistryOf(given) == "" && strings.HasSuffix(full, "/"+name))
	})
}
