package module

import (
	"strconv"
	"strings"
)

// Core returns the minor version of the controller's ansible-core, such as 20 for 2.20.1, or 0 if it did not say.
func (r *Request) Core() int {
	minor, _, _ := strings.Cut(strings.TrimPrefix(r.Setting("version"), "2."), ".")
	number, _ := strconv.Atoi(minor)
	return number
}
