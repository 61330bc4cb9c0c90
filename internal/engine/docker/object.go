package docker

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/tidwall/gjson"
)

// shortID is the number of digits in the short form of an ID.
const shortID = 12

// Object is what a container, a network and a volume have in common.
type Object struct {
	ID   string `json:"Id"`
	Name string
	// JSON is all that inspect shows.
	JSON json.RawMessage `json:"-"`
}

func (o *Object) object() *Object { return o }

// decode reads the answer to an inspect. It returns nil if the daemon has no such object. That includes
// an object that the daemon matched by a short prefix of its ID: `db` is a name, although it is hexadecimal too.
func decode[T any, P interface {
	*T
	object() *Object
}](kind, name string, raw []byte, err error) (*T, error) {
	if errdefs.IsNotFound(err) || err != nil && len(name) < shortID && isAmbiguousPrefix(err) {
		return nil, nil
	}
	found := new(T)
	if err == nil {
		err = json.Unmarshal(raw, found)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot inspect the %s %q: %w", kind, name, err)
	}
	object := P(found).object()
	object.Name, object.JSON = strings.TrimPrefix(object.Name, "/"), raw
	if name != object.Name && name != object.ID && !isIDOf(name, object.ID) {
		return nil, nil
	}
	return found, nil
}

func isIDOf(text, id string) bool { return len(text) >= shortID && strings.HasPrefix(id, text) }

func isAmbiguousPrefix(err error) bool {
	message := strings.ToLower(err.Error())
	return strings.Contains(message, "multiple ids found") || strings.Contains(message, "based on id prefix")
}

// Lists reports whether the daemon's list of a kind of object has this name. It is for a name that cannot be inspected.
func (c *Client) Lists(kind, name string) (bool, error) {
	list := map[string]struct{ path, names, prefix string }{
		"container": {"/containers/json?all=1", "#.Names|@flatten", "/"},
		"network":   {"/networks", "#.Name", ""},
		"volume":    {"/volumes", "Volumes.#.Name", ""},
	}[kind]
	answer, err := c.send(http.MethodGet, "", list.path, nil)
	return slices.ContainsFunc(answer.Get(list.names).Array(), func(item gjson.Result) bool { return item.Str == list.prefix+name }), err
}
