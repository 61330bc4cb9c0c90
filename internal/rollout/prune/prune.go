// Package prune works out what an engine's prune would remove, and what of that a rollback still needs.
package prune

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Item is a container, a pod, an image, a network or a volume.
type Item struct {
	Kind, ID string
	// Names is empty for a dangling image.
	Names   []string
	Labels  map[string]string
	Created time.Time
	// Size is in bytes, where the engine tells it.
	Size int64
	// Idle reports that nothing in the item's own state keeps a prune from it.
	Idle bool
	// Uses holds the items that cannot be pruned while this one exists. Needs holds those that it needs only to start again.
	Uses, Needs []Ref
}

// Ref names an item by its ID or by one of its names.
type Ref struct{ Kind, Name string }

func (i Item) refs() []Ref {
	refs := []Ref{{i.Kind, i.ID}}
	for _, name := range i.Names {
		refs = append(refs, Ref{i.Kind, name})
	}
	return refs
}

// Name returns the name that a person knows the item by.
func (i Item) Name() string {
	if len(i.Names) > 0 {
		return i.Names[0]
	}
	return i.ID
}

// Inventory is all that an engine has.
type Inventory struct {
	Items []Item
	Guard Guard
}

// Take removes from the inventory what a prune of one kind would. spared holds what it would take, but a rollback needs.
func (v *Inventory) Take(kind string, matches func(Item) bool) (taken, spared []Item) {
	used, needed := map[Ref]bool{}, map[Ref]bool{}
	for _, item := range v.Items {
		guarded := v.Guard.keeps(item)
		for _, ref := range item.Uses {
			used[ref] = true
		}
		for _, ref := range item.Needs {
			needed[ref] = needed[ref] || guarded
		}
	}
	v.Items = slices.DeleteFunc(v.Items, func(item Item) bool {
		switch {
		case item.Kind != kind || !item.Idle || !matches(item) || slices.ContainsFunc(item.refs(), func(ref Ref) bool { return used[ref] }):
			return false
		case v.Guard.keeps(item) || slices.ContainsFunc(item.refs(), func(ref Ref) bool { return needed[ref] }):
			spared = append(spared, item)
			return false
		}
		taken = append(taken, item)
		return true
	})
	return taken, spared
}

// Filter reads the filters that the prunes of both engines take: `label`, `label!` and `until`.
func Filter(filters map[string][]string, now time.Time) (func(Item) bool, error) {
	var until time.Time
	for key, values := range filters {
		switch {
		case key == "label" || key == "label!":
		case key == "until" && len(values) == 1:
			var err error
			if until, err = ParseTime(values[0], now); err != nil {
				return nil, err
			}
		default:
			return nil, fmt.Errorf("invalid filter %q: a prune takes label, label! and one until", key)
		}
	}
	return func(item Item) bool {
		hasAll := func(labels []string) bool {
			return !slices.ContainsFunc(labels, func(label string) bool {
				key, wanted, withValue := strings.Cut(label, "=")
				have, has := item.Labels[key]
				return !has || (withValue && have != wanted)
			})
		}
		return hasAll(filters["label"]) && (len(filters["label!"]) == 0 || !hasAll(filters["label!"])) && (until.IsZero() || item.Created.Before(until))
	}, nil
}

// ParseTime reads an age such as 24h, a date with or without its time and zone, or seconds since 1970.
func ParseTime(text string, now time.Time) (time.Time, error) {
	if age, err := time.ParseDuration(text); err == nil && text != "0" {
		return now.Add(-age), nil
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02T15", time.DateOnly} {
		for _, zone := range []string{"", "Z07:00"} {
			if moment, err := time.ParseInLocation(layout+zone, text, now.Location()); err == nil {
				return moment, nil
			}
		}
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return now, fmt.Errorf("the filter until=%s is no age such as 24h, and no date", text)
	}
	return time.UnixMilli(int64(seconds * 1000)), nil
}

// Warning tells the user what was spared.
func Warning(spared []Item) string {
	var names []string
	for _, item := range spared {
		names = append(names, "the "+item.Kind+" "+item.Name())
	}
	return "A change is under way or was cut off, and undoing it may need these, so they were not pruned: " + strings.Join(names, ", ") + "."
}
