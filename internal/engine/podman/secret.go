package podman

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Secret is what `podman secret inspect` says.
type Secret struct {
	Document
	ID                   string
	CreatedAt, UpdatedAt time.Time
	Spec                 SecretSpec
}

// SecretSpec is what a secret is created with, apart from its data.
type SecretSpec struct {
	Name   string
	Labels map[string]string
	Driver struct {
		Name    string
		Options map[string]string
	}
}

// SecretData returns a secret's bytes. It reads the file driver's store first, because Podman
// before 4.7 cannot show a secret, and later versions show bytes that are not UTF-8 wrongly.
func (c *Client) SecretData(secret *Secret) ([]byte, error) {
	if driver := secret.Spec.Driver; driver.Name == "file" {
		var store map[string][]byte
		encoded, err := os.ReadFile(filepath.Join(driver.Options["path"], "secretsdata.json"))
		if err == nil && json.Unmarshal(encoded, &store) == nil && store[secret.ID] != nil {
			return store[secret.ID], nil
		}
	}
	shown, err := List[struct{ SecretData string }](c, "secret", "inspect", "--showsecret", secret.ID)
	if err == nil && len(shown) > 0 {
		return []byte(shown[0].SecretData), nil
	}
	if err == nil {
		return nil, fmt.Errorf("cannot read the data of secret %s: Podman showed nothing", secret.Spec.Name)
	}
	if canShow, unknown := c.AtLeast(4, 7); unknown == nil && !canShow {
		version, _ := c.Version()
		err = fmt.Errorf("`--showsecret` needs Podman 4.7 or later, but this host has %s (%w)", version, err)
	}
	return nil, fmt.Errorf("cannot read the data of secret %s: %w", secret.Spec.Name, err)
}
