package kube

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/module"
	"gopack/modules/podman/workload"
)

// record is what a workload's pods were made from, since Podman does not keep that. It is a stored format.
type record struct {
	// Pods holds their IDs. A record that names other pods is of no use.
	Pods []string `json:"pods"`
	// YAML holds the workload and the ConfigMaps that it uses. Secrets holds a digest of each Secret that it uses.
	YAML    string            `json:"yaml"`
	Secrets map[string]string `json:"secrets,omitempty"`
	Flags   []string          `json:"flags,omitempty"`
}

// running is one workload of the YAML, and what the host has of it.
type running struct {
	*object
	pods []*podman.Pod
	// containers holds the pods' members.
	containers []*podman.Container
	// record is nil if there are no pods, or if we did not make them.
	record *record
}

func (t *task) recordPath(pod string) (string, error) {
	dir, err := t.host.StateDir()
	return filepath.Join(dir, "kube", filepath.Base(pod)+".json"), err
}

// wantedRecord returns the record that the task gives a workload, without its pods.
func (t *task) wantedRecord(o *object) record {
	wanted := record{YAML: append(Manifest{o}, t.manifest.usedBy(o, "ConfigMap")...).text(), Secrets: map[string]string{}, Flags: t.podFlags()}
	for _, secret := range t.manifest.usedBy(o, "Secret") {
		wanted.Secrets[secret.name()] = secret.digest()
	}
	return wanted
}

func (t *task) observe(workloads Manifest) (all []*running, err error) {
	if len(workloads) == 0 {
		return nil, nil
	}
	listed, err := t.client.Query("pod", "ps", "--format", "{{.Name}}")
	if err != nil {
		return nil, err
	}
	pods, err := podman.InspectMany[podman.Pod](t.client, "pod", slices.DeleteFunc(strings.Fields(listed), func(name string) bool {
		return !slices.ContainsFunc(workloads, func(o *object) bool { return o.makes(name) })
	})...)
	if err != nil {
		return nil, err
	}
	var members []string
	for _, pod := range pods {
		members = append(members, pod.Members()...)
	}
	containers, err := podman.InspectMany[podman.Container](t.client, "container", members...)
	for _, o := range workloads {
		r := &running{object: o, pods: slices.DeleteFunc(slices.Clone(pods), func(pod *podman.Pod) bool { return !o.makes(pod.Name) })}
		r.containers = slices.DeleteFunc(slices.Clone(containers), func(c *podman.Container) bool { return !slices.Contains(r.podIDs(), c.Pod) })
		path, _ := t.recordPath(o.podName())
		// Without a record that can be read, the pods count as made by somebody else.
		var stored record
		if content, err := os.ReadFile(path); err == nil && json.Unmarshal(content, &stored) == nil && len(r.pods) > 0 && slices.Equal(stored.Pods, r.podIDs()) {
			r.record = &stored
		}
		all = append(all, r)
	}
	return all, err
}

func (r *running) podIDs() (ids []string) {
	for _, pod := range r.pods {
		ids = append(ids, pod.ID)
	}
	slices.Sort(ids)
	return ids
}

// member returns a container of the YAML in one pod, or nil.
func (r *running) member(pod *podman.Pod, name string) *podman.Container {
	if i := slices.IndexFunc(r.containers, func(c *podman.Container) bool { return c.Name == pod.Name+"-"+name }); i >= 0 {
		return r.containers[i]
	}
	return nil
}

// members returns the containers that the YAML names, apart from the init containers.
func (r *running) members() (members []*podman.Container) {
	for _, pod := range r.pods {
		for _, spec := range r.pod().Containers {
			if c := r.member(pod, spec.Name); c != nil {
				members = append(members, c)
			}
		}
	}
	return members
}

// needsStart is false for a container that has done its work and is not meant to run again.
func needsStart(c *podman.Container) bool {
	hasRun := c.State.Status == "exited" || c.State.Status == "stopped"
	return !c.IsUp() && (!hasRun || c.State.ExitCode != 0 || c.HostConfig.RestartPolicy.Name == "always")
}

// foreignOwner says why a pod is not one that `podman kube play` made for a task, or is empty.
func (r *running) foreignOwner() string {
	for _, c := range r.containers {
		if unit := c.Config.Labels[podman.UnitLabel]; unit != "" {
			return "is run by " + unit
		}
	}
	if slices.ContainsFunc(r.pods, func(pod *podman.Pod) bool {
		return slices.Contains(pod.CreateCommand, "create") || slices.Contains(pod.CreateCommand, "run")
	}) {
		return "was not made from Kubernetes YAML"
	}
	return ""
}

// compare returns how the pods differ from the task. imageIDs tells what the names of their images stand for now.
func (t *task) compare(r *running, imageIDs map[string]string) []converge.Diff {
	var differences converge.Differences
	var diffs []converge.Diff
	header, wanted := r.Kind+" "+r.name(), t.wantedRecord(r.object)
	if r.record == nil {
		differences = t.compareVisible(r)
	} else {
		if r.record.YAML != wanted.YAML {
			diffs = append(diffs, t.yamlDiff(header, r.record.YAML, wanted.YAML))
		}
		if !slices.Equal(r.record.Flags, wanted.Flags) {
			differences.Add("options", strings.Join(r.record.Flags, " "), strings.Join(wanted.Flags, " "))
		}
		differences = append(differences, workload.NamesOnly("secrets", slices.DeleteFunc(slices.Sorted(maps.Keys(wanted.Secrets)), func(name string) bool {
			return r.record.Secrets[name] == wanted.Secrets[name]
		}), " (old data)", " (new data)")...)
	}
	for _, pod := range r.pods {
		for _, spec := range r.pod().Containers {
			if c := r.member(pod, spec.Name); c == nil && len(diffs) == 0 {
				differences.Add("container "+spec.Name, nil, "present")
			} else if c != nil && imageIDs[c.ImageName] != "" && imageIDs[c.ImageName] != c.Image {
				differences.Add("image of "+spec.Name, shortID(c.Image), shortID(imageIDs[c.ImageName]))
			}
		}
	}
	return append(diffs, differences.Diffs(header)...)
}

func (t *task) yamlDiff(header, before, after string) converge.Diff {
	secrets := t.manifest.Secrets()
	return converge.Diff{Before: module.Redact(before, secrets), After: module.Redact(after, secrets), BeforeHeader: header, AfterHeader: header}
}

// compareVisible compares what Podman shows of pods that we have no record of.
func (t *task) compareVisible(r *running) (differences converge.Differences) {
	pod := r.pods[0]
	var ports []string
	for _, bindings := range pod.InfraConfig.PortBindings {
		for _, binding := range bindings {
			ports = append(ports, binding.HostPort)
		}
	}
	for _, spec := range r.pod().Containers {
		c := r.member(pod, spec.Name)
		if c == nil {
			continue
		}
		if id, err := t.imageID(spec.Image); err == nil && spec.Image != "" && id != c.Image {
			differences.Add("image of "+spec.Name, c.ImageName, spec.Image)
		}
		var process struct {
			Path string
			Args []string
		}
		_ = json.Unmarshal(c.Raw, &process)
		have, want := append([]string{process.Path}, process.Args...), slices.Concat(spec.Command, spec.Args)
		// The image may put an entry point before the words.
		if !slices.Equal(have[max(len(have)-len(want), 0):], want) && !isExpanded(strings.Join(want, " ")) {
			differences.Add("command of "+spec.Name, have, want)
		}
		var variables []string
		for _, variable := range spec.Env {
			if variable.Value != nil && !isExpanded(*variable.Value) && !slices.Contains(c.Config.Env, variable.Name+"="+*variable.Value) {
				variables = append(variables, variable.Name)
			}
		}
		differences = append(differences, workload.NamesOnly("env of "+spec.Name, variables, " (as it was)", " (as it is now)")...)
		for _, port := range spec.Ports {
			if text := strconv.Itoa(port.HostPort); port.HostPort != 0 && len(ports) > 0 && !slices.Contains(ports, text) {
				differences.Add("host port "+text, nil, "published")
			}
		}
	}
	return differences
}

// isExpanded reports text in which Kubernetes replaces $(NAME) or $$.
func isExpanded(text string) bool {
	return strings.Contains(text, "$(") || strings.Contains(text, "$$")
}

// storedSecret is one of Podman's secrets as it was. The journal stores it.
type storedSecret struct {
	Name   string `json:"name"`
	Exists bool   `json:"exists"`
	Data   []byte `json:"data,omitempty"`
}

func (t *task) readSecrets() (stored []storedSecret, err error) {
	for _, secret := range t.manifest.ofKind("Secret") {
		found, err := podman.Inspect[podman.Secret](t.client, "secret", secret.name())
		s := storedSecret{Name: secret.name(), Exists: found != nil && found.Spec.Name == secret.name()}
		if s.Exists {
			s.Data, err = t.client.SecretData(found)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the secret %s: %w", s.Name, err)
		}
		stored = append(stored, s)
	}
	return stored, nil
}

// holds reports whether the stored secret has the values of a Secret. Podman stores the whole object.
func (s storedSecret) holds(secret *object) bool {
	var have object
	return s.Exists && yaml.Unmarshal(s.Data, &have) == nil && maps.Equal(have.values(), secret.values())
}
