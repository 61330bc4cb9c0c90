package podman

import (
	"fmt"
	"slices"
	"strings"
)

// Version returns Podman's version, such as 4.3.1. Only the first call starts a process.
func (c *Client) Version() (string, error) { return c.version() }

func (c *Client) readVersion() (string, error) {
	text, err := c.Query("--version")
	if err != nil {
		return "", err
	}
	_, version, found := strings.Cut(text, " version ")
	if !found {
		return "", fmt.Errorf("%s does not look like Podman: `--version` printed %.200q", c.Executable, text)
	}
	return strings.TrimSpace(version), nil
}

// AtLeast reports whether Podman is this version or a later one.
func (c *Client) AtLeast(major, minor int) (bool, error) {
	version, err := c.Version()
	if err != nil {
		return false, err
	}
	var have [2]int
	if _, err := fmt.Sscanf(version, "%d.%d", &have[0], &have[1]); err != nil {
		return false, fmt.Errorf("cannot read Podman's version %q", version)
	}
	return slices.Compare(have[:], []int{major, minor}) >= 0, nil
}

// WithVersion returns a client that reports another version, such as that of the Podman behind Quadlet's generator.
func (c Client) WithVersion(version func() string) *Client {
	c.version = func() (string, error) { return version(), nil }
	return &c
}
