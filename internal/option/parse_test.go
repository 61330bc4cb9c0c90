package option

import (
	"strings"
	"testing"

	"gopack/internal/host"
	"gopack/internal/value"
)

func dict(t *testing.T, text string) *value.Dict {
	decoded, err := value.FromJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return decoded.(*value.Dict)
}

func TestValuesAreTakenAsAnsibleTakesThem(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	t.Setenv("APP", "web")
	for _, c := range []struct {
		row         Option
		given, want string
	}{
		{Option{Type: Bool}, `"Yes"`, "True"},
		{Option{Type: Bool}, `0`, "False"},
		{Option{Type: Int}, `"8080"`, "8080"},
		{Option{Type: Int}, `2.0`, "2"},
		{Option{Type: Float}, `"0.5"`, "0.5"},
		{Option{}, `true`, "'True'"},
		{Option{}, `1.0`, "'1.0'"},
		{Option{}, `{"b": [1, null], "a": "it's"}`, `'{\'b\': [1, None], \'a\': "it\'s"}'`},
		{Option{Type: List, Elements: Str}, `"a,b"`, "['a', 'b']"},
		{Option{Type: List, Elements: Str}, `80`, "['80']"},
		{Option{Type: List, Elements: Int}, `["1", 2]`, "[1, 2]"},
		{Option{Type: Dict}, `"z=1, a='two words'"`, "{'z': '1', 'a': 'two words'}"},
		{Option{Type: Dict}, `"{\"a\": 1}"`, "{'a': 1}"},
		{Option{Type: Dict}, `"{'a': True, 'b': None}"`, "{'a': True, 'b': None}"},
		{Option{Type: Path}, `"~/$APP/${APP}/$GOPACK_UNSET"`, "'/home/u/web/web/$GOPACK_UNSET'"},
		{Option{Choices: []string{"no", "always"}}, `false`, "'no'"},
		{Option{Default: "x"}, `null`, "'x'"},
		{Option{Env: []string{"APP"}, Default: "x"}, `null`, "'web'"},
		{Option{Type: List, Default: []string{"a"}}, `null`, "['a']"},
	} {
		c.row.Name = "o"
		args, err := (&Parser{Host: host.Local(t.Context())}).Parse(Table{c.row}, nil, dict(t, `{"o": `+c.given+`}`))
		if got := value.Repr(args.Value("o")); err != nil || got != c.want {
			t.Errorf("%s as %s: got %s, %v; want %s", c.given, c.row.Kind(), got, err, c.want)
		}
	}
}

var sample = Table{
	{Name: "name", Aliases: []string{"unit"}, Required: true},
	{Name: "state", Choices: []string{"present", "absent"}, Default: "present"},
	{Name: "port", Type: Int},
	{Name: "strict", Type: Bool, Default: true, PeerDefault: false},
	{Name: "pin", Type: Int, Secret: true},
	{Name: "env", Type: Dict},
	{Name: "files", Type: List, Elements: Dict, Options: Table{{Name: "path", Required: true}}},
}

func TestErrorsNameTheirCause(t *testing.T) {
	rules := []Rule{Exclusive("port", "pin"), NeedsIf("state", "absent", "port"), Needs("env", "port")}
	for given, want := range map[string]string{
		`{"name": "a", "stat": 1}`:               "unknown option stat; did you mean state?",
		`{"name": "a", "zzzzzz": 1}`:             "unknown option zzzzzz",
		`{"name": null}`:                         "missing required arguments: name",
		`{"unit": "a", "port": "http"}`:          "option port must be of type int, and 'http' cannot be read as one",
		`{"name": "a", "port": 1.5}`:             "option port must be of type int, and 1.5 cannot be read as one",
		`{"name": "a", "pin": "hunter2"}`:        "option pin must be of type int, and the value given cannot be read as one",
		`{"name": "a", "env": "word"}`:           "option env must be of type dict, and 'word' cannot be read as one",
		`{"name": "a", "state": "gone"}`:         "value of state must be one of: present, absent, got: gone",
		`{"name": "a", "files": [{}]}`:           "missing required arguments: files[0].path",
		`{"name": "a", "files": [{"paht": 1}]}`:  "unknown option files[0].paht; did you mean path?",
		`{"name": "a", "port": 1, "pin": 2}`:     "parameters are mutually exclusive: port|pin",
		`{"name": "a", "state": "absent"}`:       "state is absent but all of the following are missing: port",
		`{"name": "a", "env": {"key": "value"}}`: "missing parameter(s) required by 'env': port",
	} {
		if _, err := new(Parser).Parse(sample, rules, dict(t, given)); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", given, err, want)
		}
	}
}

func TestThePeersNameKeepsThePeersDefault(t *testing.T) {
	for _, asPeer := range []bool{false, true} {
		parser := Parser{AsPeer: asPeer}
		args, err := parser.Parse(sample, nil, dict(t, `{"name": "a", "unit": "b"}`))
		if err != nil || args.Bool("strict") == asPeer || args.Given("strict") {
			t.Errorf("as peer %v: strict is %v, %v", asPeer, args.Value("strict"), err)
		}
		if args.String("name") != "b" || !strings.Contains(parser.Warnings[0], "alias unit") {
			t.Errorf("the alias gave %q and %q", args.String("name"), parser.Warnings)
		}
	}
}
