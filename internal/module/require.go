package module

import "fmt"

// Require fails unless the programs are installed. The message begins as Ansible's does, since plays match it.
func (c *Call) Require(programs ...string) error {
	for _, name := range programs {
		if _, err := c.Host.Find(name); err != nil {
			return fmt.Errorf("Failed to find required executable %q: %w", name, err) //nolint:staticcheck // Ansible's wording.
		}
	}
	return nil
}
