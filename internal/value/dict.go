// Package value holds data as Ansible sends it: nil, bool, int64, float64, string, []any and *Dict.
package value

import (
	"bytes"
	"encoding/json"
	"iter"
)

// Dict is a mapping that keeps the order in which the user wrote it. A nil *Dict reads as empty.
type Dict struct {
	keys   []string
	values map[string]any
}

// NewDict returns an empty Dict.
func NewDict() *Dict { return &Dict{values: map[string]any{}} }

// Set adds a key at the end, or replaces the value of an existing key and keeps its position.
func (d *Dict) Set(key string, v any) *Dict {
	if _, known := d.values[key]; !known {
		d.keys = append(d.keys, key)
	}
	d.values[key] = v
	return d
}

// Lookup returns a key's value, and whether the key is there.
func (d *Dict) Lookup(key string) (any, bool) {
	if d == nil {
		return nil, false
	}
	v, found := d.values[key]
	return v, found
}

// Get returns a key's value, or nil.
func (d *Dict) Get(key string) any {
	v, _ := d.Lookup(key)
	return v
}

// Keys returns the keys in order. The caller must not change the slice.
func (d *Dict) Keys() []string {
	if d == nil {
		return nil
	}
	return d.keys
}

// Len returns the number of keys.
func (d *Dict) Len() int { return len(d.Keys()) }

// All yields the entries in order.
func (d *Dict) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, key := range d.Keys() {
			if !yield(key, d.values[key]) {
				return
			}
		}
	}
}

// MarshalJSON writes the entries in order.
func (d *Dict) MarshalJSON() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	out.WriteByte('{')
	for i, key := range d.Keys() {
		if i > 0 {
			out.WriteByte(',')
		}
		if err := encoder.Encode(key); err != nil {
			return nil, err
		}
		out.WriteByte(':')
		if err := encoder.Encode(d.values[key]); err != nil {
			return nil, err
		}
	}
	out.WriteByte('}')
	return out.Bytes(), nil
}
