package entry

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gopack/internal/module"
)

func TestArgumentFiles(t *testing.T) {
	registry := module.Registry{{Name: "m", Logic: module.Plans(func(call *module.Call, _ *struct{}) (*module.Plan, error) {
		call.Result["msg"] = fmt.Sprint("check ", call.Check)
		return &module.Plan{}, nil
	})}}
	path := filepath.Join(t.TempDir(), "args")
	for content, want := range map[string]string{
		`{"_ansible_module_name": "m", "_ansible_check_mode": true}`: "check true",
		`{"ANSIBLE_MODULE_ARGS": {"_ansible_module_name": "m"}}`:     "check false",
		"\xef\xbb\xbf{\r\n\"_ansible_module_name\": \"m\"\r\n}":      "check false",
		"\xff\xfe{\x00}\x00":            "UTF-16",
		`{"_ansible_module_name": `:     "not valid JSON",
		``:                              "not valid JSON",
		`[]`:                            "not a JSON object",
		`{}`:                            "name no module",
		`{"_ansible_module_name": "x"}`: "no module named x",
		strings.Repeat("[", 1<<20):      "not valid JSON",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := Native(registry, path)["msg"].(string); !strings.Contains(got, want) {
			t.Errorf("%.40q: got %s", content, got)
		}
	}
	if err := os.Truncate(path, MaxArguments+1); err != nil {
		t.Fatal(err)
	}
	if got := Native(registry, path)["msg"].(string); !strings.Contains(got, "limit of 64 MiB") {
		t.Error(got)
	}
}
