package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gopack/collection"
	"gopack/internal/moduletest"
	"gopack/internal/option"
)

const root = "../.."

func TestGeneratedFilesAreCurrent(t *testing.T) {
	wanted := collection.Files(registry)
	for name, content := range wanted {
		if stored, err := os.ReadFile(filepath.Join(root, name)); err != nil || string(stored) != content {
			t.Errorf("%s is stale: run `make generate`", name)
		}
	}
	for _, name := range collection.Stored(root) {
		if _, generated := wanted[name]; !generated {
			t.Errorf("%s belongs to no module: run `make generate`", name)
		}
	}
}

func TestTheBinaryHasTheCollectionsVersion(t *testing.T) {
	for file, line := range map[string]string{"galaxy.yml": "\nversion: ", "CHANGELOG.md": "\n## "} {
		if text, err := os.ReadFile(filepath.Join(root, file)); !strings.Contains(string(text), line+collection.Version+"\n") {
			t.Errorf("%s does not have the version %s: %v", file, collection.Version, err)
		}
	}
}

func TestEachNameFindsItsOwnModule(t *testing.T) {
	for _, m := range registry {
		for _, names := range [][]string{{m.Name}, m.Aliases, m.Peers} {
			for _, name := range names {
				if found, _ := registry.Find(name); found != m {
					t.Errorf("%s finds another module than %s", name, m.Name)
				}
			}
		}
		if len(m.Peers) > 0 && strings.HasPrefix(m.Peers[0], "ansible.builtin.") && m.Name != "systemd" && !m.InterpreterOnly {
			t.Errorf("%s would capture a builtin's short name", m.Name)
		}
	}
}

func TestEveryModuleIsDocumented(t *testing.T) {
	for _, m := range registry {
		if m.Summary == "" || len(m.Description) == 0 || m.Examples == "" || (len(m.Returns) == 0 && !m.InterpreterOnly) {
			t.Errorf("%s lacks a summary, a description, examples or returns", m.Name)
		}
		checkTable(t, m.Name, m.Options)
	}
}

func checkTable(t *testing.T, path string, table option.Table) {
	for i, row := range table {
		if row.Doc == "" || strings.Count(row.Doc, "`")%2 != 0 {
			t.Errorf("%s.%s has no description, or an open backtick", path, row.Name)
		}
		for _, name := range append([]string{row.Name}, row.Aliases...) {
			if table.Find(name) != &table[i] {
				t.Errorf("%s declares %s twice", path, name)
			}
		}
		checkTable(t, path+"."+row.Name, row.Options)
	}
}

func TestOptionStructsMatchTheirTables(t *testing.T) {
	for _, m := range registry {
		moduletest.CheckOptions(t, m)
	}
}
