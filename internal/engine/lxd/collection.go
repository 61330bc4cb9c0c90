package lxd

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Collection is one kind of thing on the server, such as its profiles. T is what the server returns for one of them.
type Collection[T any] struct {
	client *Client
	base   string
	query  []string
}

// collection returns the collection at /1.0/base, for things that belong to no project.
func collection[T any](client *Client, base string) Collection[T] {
	return Collection[T]{client: client, base: "/1.0/" + base}
}

// inProject returns the collection at /1.0/base in the client's project.
func inProject[T any](client *Client, base string) Collection[T] {
	return collection[T](client, base).With("project", client.Project)
}

// Below returns the collection that lies under a member of another, such as an instance's snapshots.
func Below[T, Parent any](parent Collection[Parent], segments ...string) Collection[T] {
	base := Collection[T]{base: parent.base}.path(segments...)
	return Collection[T]{client: parent.client, base: base, query: parent.query}
}

// With adds a parameter, such as target, to every request. An empty value adds nothing.
func (c Collection[T]) With(key, text string) Collection[T] {
	if text != "" {
		c.query = append(slices.Clip(c.query), key+"="+url.QueryEscape(text))
	}
	return c
}

func (c Collection[T]) path(segments ...string) string {
	path := c.base
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	if len(c.query) == 0 {
		return path
	}
	return path + "?" + strings.Join(c.query, "&")
}

// List returns all members.
func (c Collection[T]) List() (members []T, err error) {
	_, err = c.client.get(c.With("recursion", "1").path(), &members)
	return members, err
}

// Get returns one member and its ETag. After an error the member is nil.
func (c Collection[T]) Get(name string) (member *T, etag string, err error) {
	member = new(T)
	if etag, err = c.client.get(c.path(name), member); err != nil {
		return nil, "", err
	}
	return member, etag, nil
}

// Create adds a member.
func (c Collection[T]) Create(request any) error {
	return c.client.do(http.MethodPost, c.path(), request, "")
}

// Update replaces a member's settings. If they have changed since Get returned the ETag, IsStale is true of the error.
func (c Collection[T]) Update(name string, request any, etag string) error {
	return c.client.do(http.MethodPut, c.path(name), request, etag)
}

// Rename gives a member a new name.
func (c Collection[T]) Rename(name, newName string) error {
	return c.client.do(http.MethodPost, c.path(name), map[string]string{"name": newName}, "")
}

// Delete removes a member.
func (c Collection[T]) Delete(name string) error {
	return c.client.do(http.MethodDelete, c.path(name), nil, "")
}
