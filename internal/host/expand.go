package host

import (
	"regexp"
	"strings"
	"sync"
)

var variablePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$(\w+|\{[^}]*\})`) })

// ExpandPath expands $VAR, ${VAR} and a leading ~ or ~user. As in Python, what is not defined stays as written.
func (h *Host) ExpandPath(path string) string {
	if strings.Contains(path, "$") {
		path = variablePattern().ReplaceAllStringFunc(path, func(reference string) string {
			if text, set := h.LookupEnv(strings.Trim(reference, "${}")); set {
				return text
			}
			return reference
		})
	}
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, _, _ := strings.Cut(path[1:], "/")
	home, err := h.homeOf(name)
	if err != nil {
		return path
	}
	if expanded := strings.TrimRight(home, "/") + path[1+len(name):]; expanded != "" {
		return expanded
	}
	return "/"
}

func (h *Host) homeOf(name string) (string, error) {
	if name == "" {
		return h.Home()
	}
	user, err := h.UserByName(name)
	return user.Home, err
}
