package lxd

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	lxdclient "github.com/canonical/lxd/client"
	"github.com/canonical/lxd/shared/api"
)

// Images returns the images of the client's project, by fingerprint.
func (c *Client) Images() Collection[api.Image] { return inProject[api.Image](c, "images") }

// Aliases returns the names of those images.
func (c *Client) Aliases() Collection[api.ImageAliasesEntry] {
	return inProject[api.ImageAliasesEntry](c, "images/aliases")
}

// AddImage has the server pull an image or publish one, and returns the image's fingerprint.
func (c *Client) AddImage(request any) (string, error) {
	operation, err := c.begin(http.MethodPost, c.Images().path(), request, "")
	if err != nil || operation == nil {
		return "", cmp.Or(err, errors.New("the server started no operation"))
	}
	return c.addedImage(operation.ID)
}

// UploadImage sends an image's files, and returns its fingerprint. rootfs is nil for an image in one file.
func (c *Client) UploadImage(file, rootfs *os.File, imageType string) (string, error) {
	// The files are wrapped, so that the HTTP client does not close them.
	files := &lxdclient.ImageCreateArgs{MetaFile: bufio.NewReader(file), MetaName: filepath.Base(file.Name()), Type: imageType}
	if rootfs != nil {
		files.RootfsFile, files.RootfsName = bufio.NewReader(rootfs), filepath.Base(rootfs.Name())
	}
	operation, err := c.server.UseProject(c.Project).CreateImage(api.ImagesPost{Filename: files.MetaName}, files)
	if err != nil {
		return "", err
	}
	return c.addedImage(operation.Get().ID)
}

func (c *Client) addedImage(operation string) (string, error) {
	metadata, err := c.outcome(operation)
	fingerprint, _ := metadata["fingerprint"].(string)
	// Asked for an image that it has already, Incus tries to give it its own aliases again.
	if err != nil && fingerprint != "" && strings.HasPrefix(err.Error(), "Alias already exists") {
		return fingerprint, nil
	}
	if err == nil && fingerprint == "" {
		err = errors.New("the server did not name the new image")
	}
	return fingerprint, err
}

// ResolveAlias returns the fingerprint that an alias stands for. A name that is no alias is taken for a fingerprint.
func (c *Client) ResolveAlias(name string) (string, error) {
	alias, _, err := c.Aliases().Get(name)
	if err != nil {
		return name, IgnoreNotFound(err)
	}
	return alias.Target, nil
}

// ImageSecret returns a secret with which another server can pull a private image once. Call cancel afterwards,
// because a server that already has the image does not use the secret up.
func (c *Client) ImageSecret(fingerprint string) (secret string, cancel func(), err error) {
	operation, err := c.begin(http.MethodPost, c.Images().path(fingerprint, "secret"), nil, "")
	if err != nil || operation == nil {
		return "", nil, fmt.Errorf("%s does not let the image out: %w", c.Address, cmp.Or(err, errors.New("it gave no secret")))
	}
	secret, _ = operation.Metadata["secret"].(string)
	return secret, func() { _ = c.operations().Delete(operation.ID) }, nil
}
