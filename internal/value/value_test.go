package value

import (
	"encoding/json"
	"testing"
)

func TestJSONKeepsOrderAndWholeNumbers(t *testing.T) {
	const document = `{"z":9007199254740993,"a":[1.5,null,true,{"y":"é","b":[]}]}`
	decoded, err := FromJSON([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	if encoded, _ := json.Marshal(decoded); string(encoded) != document {
		t.Errorf("got %s", encoded)
	}
}

func TestSurrogateEscapesBecomeBytes(t *testing.T) {
	for document, want := range map[string]string{
		`"caf\udce9\n"`:        "caf\xe9\n",
		`"\ud83d\udca9\udcff"`: "💩\xff",
		`"\\udce9"`:            `\udce9`,
	} {
		if got, err := FromJSON([]byte(document)); got != want {
			t.Errorf("%s: got %q, %v", document, got, err)
		}
	}
}
