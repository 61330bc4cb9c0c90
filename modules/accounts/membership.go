package accounts

import (
	"slices"
	"strings"

	"gopack/internal/host"
)

// membership is the groups that a task asks for.
type membership struct {
	// primary is nil if the task does not set it.
	primary *host.Group
	others  []string
}

func (t *userTask) wantedGroups() (wanted membership, err error) {
	find := func(key string) (host.Group, error) {
		group, err := findGroup(t.host, key)
		if err != nil && t.call.Check {
			t.call.Warn("%v. A real run fails unless an earlier task adds it.", err)
			return host.Group{Name: key, GID: -1}, nil
		}
		return group, err
	}
	if t.Group != nil {
		group, err := find(*t.Group)
		if err != nil {
			return wanted, err
		}
		wanted.primary = &group
	}
	for key := range strings.SplitSeq(strings.Join(t.Groups, ","), ",") {
		if key = strings.TrimSpace(key); key == "" {
			continue
		}
		group, err := find(key)
		if err != nil {
			return wanted, err
		}
		if !slices.Contains(wanted.others, group.Name) {
			wanted.others = append(wanted.others, group.Name)
		}
	}
	return wanted, nil
}

func (t *userTask) setGroups(primaryGID int, wanted []string) {
	if t.Groups == nil {
		return
	}
	current := groupsOf(t.host, t.Name)
	join, leave := without(wanted, current...), when(!t.Append, without(current, wanted...)...)
	switch t.tools {
	case shadowUtils:
		if len(leave) > 0 {
			t.addCommand("usermod", "-G", strings.Join(wanted, ","), t.Name)
		} else if len(join) > 0 {
			t.addCommand("usermod", "-a", "-G", strings.Join(join, ","), t.Name)
		}
	case libuser:
		for _, group := range join {
			t.addCommand("lgroupmod", "-M", t.Name, group)
		}
		for _, group := range leave {
			t.addCommand("lgroupmod", "-m", t.Name, group)
		}
	case busyBox:
		for _, group := range join {
			t.addCommand("addgroup", t.Name, group)
		}
		// BusyBox's adduser always lists a user as a member of the primary group too.
		primary, _ := t.host.GroupByID(primaryGID)
		for _, group := range without(leave, primary.Name) {
			t.addCommand("delgroup", t.Name, group)
		}
	}
}

func without(all []string, some ...string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(some, name) })
}
