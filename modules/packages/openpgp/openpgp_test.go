package openpgp

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// These are what gpg prints for the keys in testdata. renewed.asc is expired.asc with no expiry, and with a subkey.
const primary, subkey = "4CB3A81DCD4ABCCCA5C26A8F39D67A5C15B0AE68", "989FDCB170054933F859E7D70E51B9D8E0FE663B"

func sample(t *testing.T, name string) (string, Key) {
	text, err := os.ReadFile("../testdata/" + name + ".asc")
	if err != nil {
		t.Fatal(err)
	}
	keys, err := Read(text)
	if err != nil {
		t.Fatal(err)
	}
	return string(text), keys[0]
}

func TestFingerprintsAndExpiry(t *testing.T) {
	_, expired := sample(t, "expired")
	if got := expired.Parts[0]; got.Fingerprint != primary || !got.Expires.Equal(time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)) {
		t.Errorf("got %+v", got)
	}
	_, renewed := sample(t, "renewed")
	if !renewed.Parts[0].Expires.IsZero() || !renewed.Has(subkey) || !renewed.Has("15B0AE68") || renewed.Has("AE68") {
		t.Errorf("got %+v", renewed.Parts)
	}
}

func TestKeysAsPeopleSaveThem(t *testing.T) {
	text, key := sample(t, "renewed")
	for name, saved := range map[string]string{
		"CRLF":            strings.ReplaceAll(text, "\n", "\r\n"),
		"a BOM":           "\ufeff" + text,
		"no last newline": strings.TrimSpace(text),
		"indented":        "Our key:\n  " + strings.ReplaceAll(text, "\n", " \n  "),
		"a header":        strings.Replace(text, "-\n", "-\nVersion: 1\n", 1),
		"from deb822":     strings.Replace(text, "\n\n", "\n .\n", 1),
		"binary":          string(Write([]Key{key}, false)),
		"written by us":   string(Write([]Key{key}, true)),
	} {
		if keys, err := Read([]byte(saved)); err != nil || len(keys) != 1 || !bytes.Equal(keys[0].Raw, key.Raw) {
			t.Errorf("%s: %d keys, %v", name, len(keys), err)
		}
	}
	if keys, err := Read([]byte(text + text)); err != nil || len(keys) != 2 {
		t.Errorf("two blocks gave %d keys, %v", len(keys), err)
	}
}

func TestWhatIsNoKey(t *testing.T) {
	text, key := sample(t, "renewed")
	for content, cause := range map[string]string{
		"":                               "no OpenPGP public key",
		"<html>Not found</html>":         "no OpenPGP public key",
		text[:len(text)/2]:               "cut short",
		string(key.Raw[:len(key.Raw)-1]): "cut short",
		"\x94\x01x":                      "secret key",
		"\x00\x00\x00\x20\x01\x01\x00\x02KBXf\x00": "keybox",
	} {
		if _, err := Read([]byte(content)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: wanted %q, got %v", content, cause, err)
		}
	}
}

func TestADamagedKeyIsRefusedOrKeptWhole(t *testing.T) {
	_, key := sample(t, "renewed")
	rapid.Check(t, func(t *rapid.T) {
		raw := bytes.Clone(key.Raw)
		raw[rapid.IntRange(0, len(raw)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		if keys, err := Read(raw); err == nil && !bytes.Equal(Write(keys, false), raw) {
			t.Fatal("bytes were lost")
		}
	})
}
