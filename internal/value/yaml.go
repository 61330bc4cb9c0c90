package value

import (
	"errors"

	"go.yaml.in/yaml/v3"
)

// FromYAML decodes one YAML document. It also reads simple data as Python prints it, including None.
func FromYAML(data []byte) (any, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	return fromNode(document.Content[0])
}

func fromNode(node *yaml.Node) (any, error) {
	children := make([]any, len(node.Content))
	for i, child := range node.Content {
		var err error
		if children[i], err = fromNode(child); err != nil {
			return nil, err
		}
	}
	switch node.Kind {
	case yaml.SequenceNode:
		return children, nil
	case yaml.MappingNode:
		dict := NewDict()
		for i := 0; i < len(children); i += 2 {
			dict.Set(node.Content[i].Value, children[i+1])
		}
		return dict, nil
	case yaml.ScalarNode:
		return fromScalar(node)
	default:
		return nil, errors.New("YAML aliases are not supported")
	}
}

func fromScalar(node *yaml.Node) (any, error) {
	if node.Style == 0 && node.Value == "None" {
		return nil, nil
	}
	var decoded any
	if err := node.Decode(&decoded); err != nil {
		return nil, err
	}
	switch typed := decoded.(type) {
	case int:
		return int64(typed), nil
	case nil, bool, int64, float64:
		return typed, nil
	default:
		return node.Value, nil
	}
}
