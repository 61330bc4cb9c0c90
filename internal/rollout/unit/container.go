package unit

import (
	"path"
	"slices"

	"gopack/internal/engine/podman"
	"gopack/internal/engine/systemd"
)

// warnOfLostData finds the anonymous volumes that go with the containers of the units that will stop. It returns their paths by unit.
func (d *deployment) warnOfLostData() map[string][]string {
	m, lost, names := d.manager, map[string][]string{}, slices.Clone(d.running)
	if len(names) > 0 {
		names = append(names, runningDependents(m, d.oldUnit, map[string]bool{})...)
	}
	for _, name := range names {
		u, err := m.Unit(name)
		if err != nil || path.Ext(u.SourcePath) != ".container" {
			continue
		}
		program, containerName := u.Container()
		// A warning is no reason to fail, so a container that cannot be inspected has none.
		container, _ := podman.New(m.Host, program).Container(containerName)
		if container == nil {
			continue
		}
		for _, mount := range container.AnonymousVolumes() {
			lost[name] = append(lost[name], mount.Destination)
			m.Warn("The container %s has an anonymous volume at %s. Its data are deleted whenever %s stops or restarts, "+
				"and a rollback does not bring them back. To keep the data, give %[2]s a named volume.", container.Name, mount.Destination, name)
		}
	}
	return lost
}

// podThatEndsWith returns the service of the Quadlet pod in which u is the only member that runs, or "".
func podThatEndsWith(m *systemd.Manager, u *systemd.Unit) string {
	if path.Ext(u.SourcePath) != ".container" {
		return ""
	}
	isOtherMember := func(name string) bool {
		other, err := m.Unit(name)
		return err == nil && name != u.Name && other.Running()
	}
	for _, name := range u.Related("BindsTo") {
		if pod, err := m.Unit(name); err == nil && path.Ext(pod.SourcePath) == ".pod" && !slices.ContainsFunc(pod.Related("BoundBy"), isOtherMember) {
			return name
		}
	}
	return ""
}

// restartLastMember restarts a container whose pod exits with it. After a plain restart, the pod's end would stop the new container.
func (t *Target) restartLastMember(member *systemd.Unit, podName string) error {
	m := t.manager
	dependents := runningDependents(m, member, map[string]bool{podName: true})
	if err := t.run(systemd.Stop, member.Name); err != nil {
		return err
	}
	// The pod stays if its exit policy says so, or if it has members that are no Quadlets.
	pod, err := m.Unit(podName)
	if err == nil && (!pod.Active() || m.ContainerEnded(pod)) {
		err = t.run(systemd.Stop, podName)
		m.ResetFailed(podName)
	}
	if err == nil {
		err = t.run(systemd.Start, member.Name)
	}
	if err != nil {
		return err
	}
	return t.startStopped(dependents)
}
