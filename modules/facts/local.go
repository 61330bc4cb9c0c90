package facts

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"gopack/internal/host"
)

// localFacts reads fact_path. If a file cannot be loaded, its fact is the error message, as in Ansible.
func localFacts(g *gatherer) facts {
	local := facts{}
	files, _ := os.ReadDir(g.factPath)
	for _, file := range files {
		name, isFact := strings.CutSuffix(file.Name(), ".fact")
		if !isFact || file.Name()[0] == '.' {
			continue
		}
		path := filepath.Join(g.factPath, file.Name())
		fact, err := g.localFact(path)
		if err != nil {
			fact = fmt.Sprintf("error loading facts from %s: %v", path, err)
			g.warn("%s", fact)
		}
		local[name] = fact
	}
	return facts{"local": local}
}

func (g *gatherer) localFact(path string) (any, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	if info.Mode()&0o100 != 0 {
		output, err := g.Run(host.Command{Argv: []string{g.Abs(path)}, Timeout: host.NoTimeout})
		if err != nil {
			return nil, err
		}
		return parseFact(output.Stdout)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseFact(string(data))
}

func parseFact(text string) (any, error) {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return nil, errors.New("it is not UTF-8 text")
	}
	text = strings.TrimPrefix(text, "\ufeff")
	if json.Valid([]byte(text)) {
		// The text is passed on unchanged, so that 1.0 stays a float and a long number stays exact.
		return json.RawMessage(text), nil
	}
	sections, err := parseINI(text)
	if err != nil {
		return nil, fmt.Errorf("it is neither JSON nor INI: %w", err)
	}
	return sections, nil
}
