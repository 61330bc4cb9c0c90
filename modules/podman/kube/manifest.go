package kube

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"gopack/internal/module"
)

// Manifest is the objects of some Kubernetes YAML.
type Manifest []*object

// object is one document. Its fields hold what we have to know of it, and node holds all of it.
type object struct {
	Kind     string
	Metadata struct{ Name string }
	// Data and StringData are read for a Secret and a ConfigMap.
	Data       map[string]string
	StringData map[string]string `yaml:"stringData"`
	Spec       struct {
		podSpec  `yaml:",inline"`
		Template struct{ Spec podSpec }
	}
	Items []yaml.Node

	node *yaml.Node
	// canonical is the document without its comments and layout, and with its keys in order.
	canonical string
}

type podSpec struct {
	Containers     []containerSpec
	InitContainers []containerSpec `yaml:"initContainers"`
}

type containerSpec struct {
	Name, Image     string
	ImagePullPolicy string `yaml:"imagePullPolicy"`
	Command, Args   []string
	Env             []struct {
		Name  string
		Value *string
	}
	Ports []struct {
		HostPort int `yaml:"hostPort"`
	}
}

// Parse reads YAML of any number of documents. name says in an error where it is from.
func Parse(name string, content []byte) (manifest Manifest, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return manifest, nil
		} else if err != nil {
			return nil, invalid(name, err)
		}
		if manifest, err = manifest.add(document.Content[0]); err != nil {
			return nil, invalid(name, err)
		}
	}
}

// invalid leaves out the values that the parser quotes, since they may be secret.
func invalid(name string, err error) error {
	parts := strings.Split(strings.TrimPrefix(err.Error(), "yaml: "), "`")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = module.Masked
	}
	return fmt.Errorf("%s is not valid Kubernetes YAML: %s", name, strings.Join(strings.Fields(strings.Join(parts, "")), " "))
}

func (m Manifest) add(node *yaml.Node) (_ Manifest, err error) {
	var whole any
	if err := node.Decode(&whole); err != nil || whole == nil {
		return m, err
	}
	var head struct{ Kind string }
	if node.Kind != yaml.MappingNode || node.Decode(&head) != nil || head.Kind == "" {
		return nil, fmt.Errorf("the document at line %d has no kind", node.Line)
	}
	o := &object{Kind: head.Kind, node: node}
	if !o.isWorkload() && !slices.Contains([]string{"List", "Secret", "ConfigMap", "PersistentVolumeClaim"}, o.Kind) {
		// Podman passes over other kinds, such as Service.
		return m, nil
	}
	if err := node.Decode(o); err != nil {
		return nil, err
	}
	for i := range o.Items {
		if m, err = m.add(&o.Items[i]); err != nil {
			return nil, err
		}
	}
	switch {
	case o.Kind == "List":
		return m, nil
	case o.name() == "":
		return nil, fmt.Errorf("the %s at line %d has no metadata.name", o.Kind, node.Line)
	case m.find(o.Kind, o.name()) != nil:
		return nil, fmt.Errorf("the %s %s is there twice", o.Kind, o.name())
	}
	canonical, err := yaml.Marshal(whole)
	o.canonical = string(canonical)
	return append(m, o), err
}

func (o *object) name() string { return o.Metadata.Name }

func (o *object) isWorkload() bool {
	return slices.Contains([]string{"Pod", "Deployment", "DaemonSet", "Job"}, o.Kind)
}

func (o *object) pod() podSpec {
	if o.Kind == "Pod" {
		return o.Spec.podSpec
	}
	return o.Spec.Template.Spec
}

// podName returns the name of a workload's pod.
func (o *object) podName() string {
	if o.Kind == "Pod" {
		return o.name()
	}
	return o.name() + "-pod"
}

// makes reports whether a pod is the workload's. Before Podman 4.4 a Deployment's pods have numbers.
func (o *object) makes(pod string) bool {
	number, numbered := strings.CutPrefix(pod, o.podName()+"-")
	return pod == o.podName() || (o.Kind == "Deployment" && numbered && number != "" && strings.Trim(number, "0123456789") == "")
}

func (m Manifest) find(kind, name string) *object {
	if i := slices.IndexFunc(m, func(o *object) bool { return o.Kind == kind && o.name() == name }); i >= 0 {
		return m[i]
	}
	return nil
}

func (m Manifest) where(keep func(*object) bool) Manifest {
	return slices.DeleteFunc(slices.Clone(m), func(o *object) bool { return !keep(o) })
}

func (m Manifest) ofKind(kind string) Manifest {
	return m.where(func(o *object) bool { return o.Kind == kind })
}

// usedBy returns the ConfigMaps or the Secrets that a workload names.
func (m Manifest) usedBy(workload *object, kind string) Manifest {
	named := map[string]bool{}
	prefix := strings.ToLower(kind)
	walk(workload.node, map[*yaml.Node]bool{}, func(key string, node *yaml.Node) {
		// The keys are configMap, configMapRef and configMapKeyRef, and the same for secret.
		var reference struct {
			Name       string
			SecretName string `yaml:"secretName"`
		}
		if strings.HasPrefix(strings.ToLower(key), prefix) && node.Decode(&reference) == nil {
			named[reference.Name], named[reference.SecretName] = true, true
		}
	})
	used := m.where(func(o *object) bool { return o.Kind == kind && named[o.name()] })
	slices.SortFunc(used, func(a, b *object) int { return strings.Compare(a.name(), b.name()) })
	return used
}

// walk calls visit for each entry of each mapping.
func walk(node *yaml.Node, seen map[*yaml.Node]bool, visit func(key string, value *yaml.Node)) {
	if node == nil || seen[node] {
		return
	}
	seen[node] = true
	walk(node.Alias, seen, visit)
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			visit(node.Content[i-1].Value, child)
		}
		walk(child, seen, visit)
	}
}

// text returns the objects as YAML.
func (m Manifest) text() string {
	texts := make([]string, len(m))
	for i, o := range m {
		texts[i] = o.canonical
	}
	return strings.Join(texts, "---\n")
}

// neverPulling returns the workload as YAML in which Podman is told to use its own copy of some images.
func (o *object) neverPulling(isLocal func(image string) bool) string {
	var document yaml.Node
	if yaml.Unmarshal([]byte(o.canonical), &document) != nil {
		return o.canonical
	}
	walk(&document, map[*yaml.Node]bool{}, func(key string, list *yaml.Node) {
		for _, container := range list.Content {
			var spec containerSpec
			if (key != "containers" && key != "initContainers") || container.Decode(&spec) != nil || !isLocal(spec.Image) {
				continue
			}
			for i := 0; i < len(container.Content); i += 2 {
				if container.Content[i].Value == "imagePullPolicy" {
					container.Content = slices.Delete(container.Content, i, i+2)
				}
			}
			container.Content = append(container.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: "imagePullPolicy"}, &yaml.Node{Kind: yaml.ScalarNode, Value: "Never"})
		}
	})
	// A tree that was just parsed always encodes.
	text, _ := yaml.Marshal(&document)
	return string(text)
}

// values returns a Secret's values, decoded.
func (o *object) values() map[string]string {
	values := map[string]string{}
	for key, encoded := range o.Data {
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		if values[key] = string(decoded); err != nil {
			values[key] = encoded
		}
	}
	maps.Copy(values, o.StringData)
	return values
}

// digest stands for a Secret's values in our record.
func (o *object) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %q", o.name(), o.values())))
}

// Secrets returns the values of all Secrets, both decoded and encoded.
func (m Manifest) Secrets() (secrets []string) {
	for _, secret := range m.ofKind("Secret") {
		for _, text := range secret.values() {
			secrets = append(secrets, text, base64.StdEncoding.EncodeToString([]byte(text)))
		}
	}
	return secrets
}
