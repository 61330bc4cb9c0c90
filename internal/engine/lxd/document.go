package lxd

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// document is config.yml as a tree that keeps comments, order and keys that we do not know.
type document struct {
	tree yaml.Node
	// preamble is the text of a file with comments only, for which YAML has no tree.
	preamble string
	crlf     bool
}

func parseDocument(data []byte) (*document, error) {
	text := string(toUTF8(data))
	d := &document{crlf: strings.Contains(text, "\r\n")}
	// The YAML library misplaces comments that end in a carriage return.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&d.tree); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	for {
		var further any
		if err := decoder.Decode(&further); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		} else if further != nil {
			return nil, errors.New("it holds more than one YAML document")
		}
	}
	if len(d.tree.Content) == 0 || d.root().Tag == "!!null" {
		d.tree = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
		for line := range strings.SplitSeq(text, "\n") {
			if strings.HasPrefix(strings.TrimSpace(line), "#") {
				d.preamble += line + "\n"
			}
		}
	}
	if d.root().Kind != yaml.MappingNode {
		return nil, errors.New("it is not a YAML mapping")
	}
	return d, nil
}

// toUTF8 removes a byte order mark, and converts the text if the mark says UTF-16.
func toUTF8(data []byte) []byte {
	converted, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return converted
}

func (d *document) root() *yaml.Node { return d.tree.Content[0] }

func (d *document) render() ([]byte, error) {
	out := bytes.NewBufferString(d.preamble)
	untagMergeKeys(&d.tree)
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(&d.tree), encoder.Close()); err != nil {
		return nil, err
	}
	if d.crlf {
		return bytes.ReplaceAll(out.Bytes(), []byte("\n"), []byte("\r\n")), nil
	}
	return out.Bytes(), nil
}

// untagMergeKeys keeps the library from writing `<<` as `!!merge <<`.
func untagMergeKeys(node *yaml.Node) {
	if node.Tag == "!!merge" {
		node.Tag = ""
	}
	for _, child := range node.Content {
		untagMergeKeys(child)
	}
}

func keyIndex(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// entry returns the value of a key, which is added if it is missing.
func entry(mapping *yaml.Node, key string) *yaml.Node {
	if i := keyIndex(mapping, key); i >= 0 {
		return mapping.Content[i+1]
	}
	if len(mapping.Content) == 0 {
		mapping.Style = 0
	}
	name, item := &yaml.Node{}, &yaml.Node{}
	setScalar(name, key)
	mapping.Content = append(mapping.Content, name, item)
	return item
}

// section returns the mapping under a key. An alias becomes a merge, so that what it points to is not edited.
func section(mapping *yaml.Node, key string) *yaml.Node {
	node := entry(mapping, key)
	if node.Kind == yaml.AliasNode {
		alias := *node
		*node = yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "<<"}, &alias}}
	} else if node.Kind != yaml.MappingNode {
		node.Kind, node.Tag, node.Value = yaml.MappingNode, "", ""
	}
	return node
}

func setScalar[T string | bool](node *yaml.Node, v T) {
	var fresh yaml.Node
	_ = fresh.Encode(v) // Text and booleans always encode.
	node.Kind, node.Tag, node.Value, node.Style, node.Alias = fresh.Kind, fresh.Tag, fresh.Value, fresh.Style, nil
}

func removeKey(mapping *yaml.Node, key string) {
	if i := keyIndex(mapping, key); i >= 0 {
		mapping.Content = slices.Delete(mapping.Content, i, i+2)
	}
}
