package main

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// Ansible's action plugins take these for themselves before the module runs.
var actionOptions = map[string][]string{
	"copy":         {"content", "decrypt", "local_follow"},
	"async_status": {"_async_dir"},
}

// These builtins are no modules of ours: they run on the controller, or call another module.
var actionsAlone = strings.Fields("add_host debug import_playbook import_tasks include_role include_tasks meta package raw shell template")

func TestModuleExamplesFitTheirTables(t *testing.T) {
	for _, m := range registry {
		if checked := checkExample(t, m.Name, m.Examples); checked == 0 {
			t.Errorf("%s has no example that calls a served module by its full name", m.Name)
		}
	}
}

func TestManualAndPlaybooksFitTheTables(t *testing.T) {
	block := regexp.MustCompile("(?s)```yaml\n(.*?)```")
	checked := 0
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || (filepath.Ext(path) != ".md" && !strings.HasPrefix(path, root+"/examples/")) {
			return err
		}
		content, err := os.ReadFile(path)
		if strings.HasSuffix(path, ".yml") {
			checked += checkExample(t, path, string(content))
		}
		for _, match := range block.FindAllStringSubmatch(string(content), -1) {
			checked += checkExample(t, path, match[1])
		}
		return err
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d tasks: %v", checked, err)
	}
}

func checkExample(t *testing.T, where, text string) int {
	document, err := value.FromYAML([]byte(text))
	if err != nil {
		t.Errorf("%s: %v", where, err)
	}
	return checkTasks(t, where, document)
}

func checkTasks(t *testing.T, where string, node any) (checked int) {
	switch typed := node.(type) {
	case []any:
		for _, item := range typed {
			checked += checkTasks(t, where, item)
		}
	case *value.Dict:
		for key, item := range typed.All() {
			m, asPeer := registry.Find(key)
			switch {
			case key == "module_defaults":
			case m != nil && strings.Contains(key, "."):
				checked++
				if err := checkTask(m, asPeer, item, typed.Get("args")); err != nil {
					t.Errorf("%s: %s: %v", where, key, err)
				}
			case strings.HasPrefix(key, module.Collection+"."), strings.HasPrefix(key, "ansible.builtin.") && !slices.Contains(actionsAlone, filepath.Ext(key)[1:]):
				t.Errorf("%s: there is no module %s", where, key)
			default:
				checked += checkTasks(t, where, item)
			}
		}
	}
	return checked
}

// checkTask validates a task fully if its values are literal, and else its option names.
func checkTask(m *module.Module, asPeer bool, arguments, more any) error {
	given, isDict := arguments.(*value.Dict)
	partial := (arguments != nil && !isDict) || actionOptions[m.Name] != nil || m.Name == "command"
	if extra, hasExtra := more.(*value.Dict); hasExtra && !isDict {
		given = extra
	}
	literal := value.NewDict()
	for name, item := range given.All() {
		switch {
		case m.Options.Find(name) == nil && slices.Contains(actionOptions[m.Name], name):
		case m.Options.Find(name) != nil && strings.Contains(value.Str(item), "{{"):
			partial = true
		default:
			literal.Set(name, item)
		}
	}
	table, rules := m.Options, m.Rules
	if partial {
		table, rules = nil, nil
		for _, row := range m.Options {
			row.Required = false
			table = append(table, row)
		}
	}
	_, err := (&option.Parser{Host: host.Local(context.Background()), AsPeer: asPeer}).Parse(table, rules, literal)
	return err
}
