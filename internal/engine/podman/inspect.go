package podman

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Document is embedded in each type that Podman describes. It keeps the whole description, for results.
type Document struct {
	Raw json.RawMessage `json:"-"`
}

func (d *Document) keep(raw json.RawMessage) { d.Raw = raw }

// Decode reads one description into a T, which may embed Document.
func Decode[T any](raw json.RawMessage) (*T, error) {
	item := new(T)
	if err := json.Unmarshal(raw, item); err != nil {
		return nil, fmt.Errorf("cannot read Podman's answer: %w", err)
	}
	if document, is := any(item).(interface{ keep(json.RawMessage) }); is {
		document.keep(raw)
	}
	return item, nil
}

// List runs a query that prints a JSON list, or one object, or nothing.
func List[T any](c *Client, args ...string) ([]*T, error) {
	text, err := c.Query(args...)
	if err != nil {
		return nil, err
	}
	return decodeList[T](c, args, text)
}

func decodeList[T any](c *Client, args []string, text string) (items []*T, err error) {
	list := strings.TrimSpace(text)
	if !strings.HasPrefix(list, "[") && list != "null" {
		list = "[" + list + "]"
	}
	var raws []json.RawMessage
	if json.Unmarshal([]byte(list), &raws) != nil {
		return nil, fmt.Errorf("`%s` did not print JSON, but: %.200q", c.Line(Subcommand(args)...), text)
	}
	items = make([]*T, len(raws))
	for i, raw := range raws {
		if items[i], err = Decode[T](raw); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// Inspect describes one container, pod, network, volume, secret or image. It returns nil for one that does not exist.
// Podman also answers to the start of an ID, and for some kinds of a name, so the caller checks what it got: see IsCalled.
func Inspect[T any](c *Client, kind, name string) (*T, error) {
	if name == "" || strings.ContainsRune(name, 0) {
		return nil, nil
	}
	found, err := InspectMany[T](c, kind, name)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// InspectMany describes what exists of the named things, with one process. With no kind, a name may be of any kind.
func InspectMany[T any](c *Client, kind string, names ...string) ([]*T, error) {
	if len(names) == 0 {
		return nil, nil
	}
	args := slices.Concat(strings.Fields(kind), []string{"inspect", "--"}, names)
	text, err := c.Query(args...)
	// A missing name such as `db` is tried as the start of an ID. There it may match many, which ends the whole command.
	if Says(err, "more than one result") {
		var all []*T
		for i := 0; len(names) > 1 && i < len(names); i++ {
			found, err := InspectMany[T](c, kind, names[i])
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
		return all, nil
	}
	if err != nil && !IsNotFound(err) {
		return nil, err
	}
	return decodeList[T](c, args, text)
}

// ShortIDLength is the least of an ID that may stand for a name. Podman takes less, so that `db` can be any container.
const ShortIDLength = 12

// IsCalled reports whether the thing with this name and ID is the one that was asked for.
func IsCalled(asked, name, id string) bool {
	return name == asked || len(asked) >= ShortIDLength && strings.HasPrefix(id, asked)
}
