package podman

import (
	"errors"
	"slices"
	"strings"
)

// ListedContainer is a row of `podman ps`.
type ListedContainer struct {
	ID, State      string
	Names          []string
	Image, ImageID string
	// Pod is an ID.
	Pod, PodName string
	IsInfra      bool
	Labels       map[string]string
	// Created is in seconds since 1970.
	Created int64
}

// Name returns the container's name.
func (c *ListedContainer) Name() string { return strings.Join(c.Names, ",") }

// ListContainers lists all containers, running or not. The flags may filter them.
func (c *Client) ListContainers(flags ...string) ([]*ListedContainer, error) {
	return List[ListedContainer](c, append([]string{"ps", "--all", "--pod", "--format", "json"}, flags...)...)
}

// Names lists the names of all networks, volumes or secrets. The flags may filter them.
func (c *Client) Names(kind string, flags ...string) ([]string, error) {
	text, err := c.Query(append([]string{kind, "ls", "--format", "{{.Name}}"}, flags...)...)
	return strings.Fields(text), err
}

// ImageIDs returns the ID that each full name with a tag stands for now. A name that stands for nothing is left out.
func (c *Client) ImageIDs(names ...string) (map[string]string, error) {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	images, err := InspectMany[Image](c, "image", names...)
	ids := map[string]string{}
	for _, image := range images {
		for _, tag := range image.RepoTags {
			ids[tag] = image.ID
		}
	}
	return ids, err
}

// ImageUse is the image that a container ran on, and the one that the image's name stood for. Journals store it.
type ImageUse struct {
	Name   string `json:"name"`
	Ran    string `json:"ran"`
	Tagged string `json:"tagged"`
}

// WithFormerImages points each name at the image that ran while start runs, and then at the image that it stood for.
func (c *Client) WithFormerImages(uses []ImageUse, start func() error) error {
	var names []string
	for _, use := range uses {
		names = append(names, use.Name)
	}
	point := func(id func(ImageUse) string) error {
		now, failures := c.ImageIDs(names...)
		for _, use := range uses {
			if id(use) != "" && now[use.Name] != id(use) {
				failures = errors.Join(failures, c.Change("image", "tag", id(use), use.Name))
			}
		}
		return failures
	}
	before := point(func(use ImageUse) string { return use.Ran })
	started := start()
	return errors.Join(before, started, point(func(use ImageUse) string { return use.Tagged }))
}
