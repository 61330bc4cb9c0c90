package docker

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/registry"
	"github.com/tidwall/gjson"
)

// Tag gives an image another name.
func (c *Client) Tag(image, repository, tag string) error {
	_, err := c.send(http.MethodPost, "", "/images/"+image+"/tag?"+url.Values{"repo": {repository}, "tag": {tag}}.Encode(), nil)
	return err
}

// RemoveImage removes a name, and the image with its last name.
func (c *Client) RemoveImage(name string, force bool) (gjson.Result, error) {
	query := url.Values{}
	if force {
		query.Set("force", "1")
	}
	return c.Ask(Request{Method: http.MethodDelete, Path: "/images/" + name, Query: query})
}

// authHeader returns the header that logs the daemon in to an image's registry. A push needs one even if it is empty.
func (c *Client) authHeader(name string) (http.Header, error) {
	named, err := reference.ParseDockerRef(name)
	if err != nil {
		return nil, err
	}
	auth, err := c.registryAuth(reference.Domain(named))
	return http.Header{registry.AuthHeader: {cmp.Or(auth, base64.URLEncoding.EncodeToString([]byte("{}")))}}, err
}

// RemoteDigest returns the digest that a registry has under a name, or "" if it has none or cannot be asked.
func (c *Client) RemoteDigest(name string) (digest string) {
	if header, err := c.authHeader(name); err == nil {
		_ = c.withTimeout(0, func(ctx context.Context) error {
			return c.open(ctx, Request{Method: http.MethodGet, Path: "/distribution/" + name + "/json", Header: header}, func(body io.Reader) error {
				data, err := io.ReadAll(body)
				digest = gjson.GetBytes(data, "Descriptor.digest").Str
				return err
			})
		})
	}
	return digest
}

// HasDigest reports whether the image was pulled or pushed with this digest.
func (i Image) HasDigest(digest string) bool {
	return digest != "" && slices.ContainsFunc(gjson.GetBytes(i.JSON, "RepoDigests").Array(), func(known gjson.Result) bool {
		return strings.HasSuffix(known.Str, "@"+digest)
	})
}

// Push sends an image to its registry, and returns the daemon's last status, which holds the digest.
func (c *Client) Push(repository, tag string) (status string, err error) {
	header, err := c.authHeader(repository)
	if err != nil {
		return "", err
	}
	request := Request{Method: http.MethodPost, Path: "/images/" + repository + "/push", Query: url.Values{"tag": {tag}}, Header: header}
	err = c.follow(request, 5*c.settings.Timeout, func(message gjson.Result) { status = cmp.Or(message.Get("status").Str, status) })
	return status, err
}

// Save writes an image as an archive.
func (c *Client) Save(name string, to io.Writer) error {
	return c.open(c.host.Context, Request{Method: http.MethodGet, Path: "/images/" + name + "/get"}, func(body io.Reader) error {
		_, err := io.Copy(to, body)
		return err
	})
}

// Load reads an archive of images, and returns what the daemon printed.
func (c *Client) Load(archive io.Reader) (string, error) {
	header := http.Header{"Content-Type": {"application/x-tar"}}
	return c.printed(Request{Method: http.MethodPost, Path: "/images/load", Query: url.Values{"quiet": {"1"}}, Header: header, Body: archive}, 0)
}

// Build builds an image with the daemon's own builder, and returns what that printed. The context is a tar archive.
func (c *Client) Build(query url.Values, buildContext io.Reader, silence time.Duration) (string, error) {
	logins, err := c.allLogins()
	if err != nil {
		return "", err
	}
	header := http.Header{"Content-Type": {"application/x-tar"}, "X-Registry-Config": {logins}}
	return c.printed(Request{Method: http.MethodPost, Path: "/build", Query: query, Header: header, Body: buildContext}, silence)
}

func (c *Client) printed(r Request, silence time.Duration) (string, error) {
	var text strings.Builder
	err := c.follow(r, silence, func(message gjson.Result) {
		text.WriteString(message.Get("stream").Str)
		if status := message.Get("status").Str; status != "" && !message.Get("progressDetail.current").Exists() {
			text.WriteString(status + "\n")
		}
	})
	return strings.TrimRight(text.String(), "\n"), err
}

// allLogins returns the user's logins to all registries, since a build may pull from any.
func (c *Client) allLogins() (string, error) {
	config, err := readClientConfig(ConfigPath(c.host))
	if err != nil {
		return "", err
	}
	logins := map[string]*registry.AuthConfig{}
	for _, server := range slices.Concat(slices.Collect(maps.Keys(config.Auths)), slices.Collect(maps.Keys(config.CredHelpers))) {
		// An entry that cannot be used must not stop a build that does not need it.
		if encoded, err := c.registryAuth(hostOf(server)); err == nil && encoded != "" {
			if login, err := authconfig.Decode(encoded); err == nil {
				logins[login.ServerAddress] = login
			}
		}
	}
	encoded, err := json.Marshal(logins)
	return base64.URLEncoding.EncodeToString(encoded), err
}
