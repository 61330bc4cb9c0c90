package lxd

import (
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/canonical/lxd/shared/api"
	"github.com/tidwall/gjson"
)

// Object is the shape that most things on the server share: a name, a description and settings.
// Each of the other fields belongs to some kinds only.
type Object struct {
	Name        string                       `json:"name"`
	Description string                       `json:"description"`
	Config      map[string]string            `json:"config"`
	Devices     map[string]map[string]string `json:"devices,omitempty"`
	Members     []string                     `json:"members,omitempty"`

	// These are fixed when the object is created.
	Type        string         `json:"type,omitempty"`
	Driver      string         `json:"driver,omitempty"`
	ContentType string         `json:"content_type,omitempty"`
	Source      map[string]any `json:"source,omitempty"`
	Storage     string         `json:"storage,omitempty"`
	Network     string         `json:"network,omitempty"`

	// These are only reported by the server.
	Managed   bool     `json:"managed,omitempty"`
	Status    string   `json:"status,omitempty"`
	Locations []string `json:"locations,omitempty"`
	UsedBy    []string `json:"used_by,omitempty"`
}

// Writable returns the part of an object that an update sends.
func (o Object) Writable() Object {
	return Object{Name: o.Name, Description: o.Description, Config: o.Config, Devices: o.Devices, Members: o.Members}
}

// Users turns the paths in UsedBy into words, such as "instance web in the project staging".
// Images are left out, because the server drops its copies of them by itself.
func (o Object) Users() (users []string) {
	for _, entry := range o.UsedBy {
		address, err := url.Parse(entry)
		if err != nil {
			address = &url.URL{Path: entry}
		}
		kind, name, _ := strings.Cut(strings.TrimPrefix(address.Path, "/1.0/"), "/")
		user := strings.TrimSuffix(kind, "s") + " " + strings.Replace(name, "/snapshots/", "/", 1)
		switch _, volume, isVolume := strings.Cut(name, "/volumes/"); {
		case kind == "images" || strings.HasPrefix(volume, "image/"):
			continue
		case address.Path == "/1.0":
			user = "the server's own settings"
		case isVolume:
			_, volume, _ = strings.Cut(volume, "/")
			user = "volume " + strings.Replace(volume, "/snapshots/", "/", 1)
		case kind == "storage-pools":
			user = "bucket " + path.Base(name)
		}
		if project := address.Query().Get("project"); project != "" && project != "default" {
			user += " in the project " + project
		}
		users = append(users, user)
	}
	return users
}

// Profiles returns the profiles of the client's project.
func (c *Client) Profiles() Collection[Object] { return inProject[Object](c, "profiles") }

// Projects returns the server's projects.
func (c *Client) Projects() Collection[Object] { return collection[Object](c, "projects") }

// Networks returns the networks that the client's project sees. Those that are not Managed are the host's own interfaces.
func (c *Client) Networks() Collection[Object] { return inProject[Object](c, "networks") }

// Pools returns the server's storage pools.
func (c *Client) Pools() Collection[Object] { return inProject[Object](c, "storage-pools") }

// Volumes returns a pool's custom volumes in the client's project.
func (c *Client) Volumes(pool string) Collection[Object] {
	return Below[Object](c.Pools(), pool, "volumes", "custom")
}

// ClusterMembers returns the servers of the cluster.
func (c *Client) ClusterMembers() Collection[Object] { return collection[Object](c, "cluster/members") }

// ClusterGroups returns the named groups of those servers.
func (c *Client) ClusterGroups() Collection[Object] { return collection[Object](c, "cluster/groups") }

// EnableCluster makes the server the first member of a cluster, or joins it to one.
func (c *Client) EnableCluster(request any) error {
	return c.do(http.MethodPut, "/1.0/cluster", request, "")
}

// Document is something on the server with all its fields, also those that only some releases have.
type Document = map[string]any

// Documents returns a collection whose members are read whole.
func Documents[T any](c Collection[T]) Collection[Document] { return Below[Document](c) }

func (c *Client) root(target string) string {
	return Collection[Document]{base: "/1.0"}.With("target", target).path()
}

// Server returns the server's description of itself, and the ETag of its settings. target is optional, and names a cluster member.
func (c *Client) Server(target string) (server Document, etag string, err error) {
	etag, err = c.get(c.root(target), &server)
	return server, etag, err
}

// UpdateServer replaces the server's settings.
func (c *Client) UpdateServer(target string, config map[string]any, etag string) error {
	return c.do(http.MethodPut, c.root(target), api.ServerPut{Config: config}, etag)
}

// ServerDefaults returns the defaults of the server's settings. It is empty for a server that does not publish them.
func (c *Client) ServerDefaults() (map[string]string, error) {
	defaults := map[string]string{}
	if !c.Has("metadata_configuration") {
		return defaults, nil
	}
	var metadata json.RawMessage
	_, err := c.get("/1.0/metadata/configuration", &metadata)
	for _, group := range gjson.GetBytes(metadata, "configs.server").Map() {
		for _, entry := range group.Get("keys").Array() {
			for key, about := range entry.Map() {
				// A literal default stands in backticks. Any other is a sentence.
				if text := about.Get("defaultdesc").Str; strings.HasPrefix(text, "`") {
					defaults[key] = strings.Trim(text, "`")
				}
			}
		}
	}
	return defaults, err
}
