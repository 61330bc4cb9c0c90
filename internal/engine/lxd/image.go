package lxd

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/canonical/lxd/shared/api"
)

// Images returns the images of the client's project, by fingerprint.
func (c *Client) Images() Collection[api.Image] { return inProject[api.Image](c, "images") }

// ResolveAlias returns the fingerprint that an alias stands for. A name that is no alias is taken for a fingerprint.
func (c *Client) ResolveAlias(name string) (string, error) {
	alias, _, err := inProject[api.ImageAliasesEntry](c, "images/aliases").Get(name)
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
