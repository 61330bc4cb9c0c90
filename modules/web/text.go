package web

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// windows1252 holds the characters of bytes 0x80 to 0x9f, the only ones that differ from Latin-1.
const windows1252 = "€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ"

// decodeText reads UTF-8, UTF-16, Latin-1 and Windows-1252. Any other charset is taken for UTF-8.
// As in Python, the charset utf-8-sig drops a byte-order mark.
func decodeText(data []byte, charset string) string {
	charset = strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(charset))
	bigEndian, littleEndian := bytes.HasPrefix(data, []byte("\xfe\xff")), bytes.HasPrefix(data, []byte("\xff\xfe"))
	switch {
	case strings.HasPrefix(charset, "utf16") || (charset == "utf8sig" && (bigEndian || littleEndian)):
		var order binary.ByteOrder = binary.LittleEndian
		if bigEndian || charset == "utf16be" {
			order = binary.BigEndian
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		return strings.TrimPrefix(string(utf16.Decode(units)), "\ufeff")
	case charset == "utf8sig":
		return strings.TrimPrefix(string(data), "\ufeff")
	case charset == "iso88591" || charset == "latin1" || strings.HasSuffix(charset, "1252"):
		var text []byte
		special := []rune(windows1252)
		for _, b := range data {
			character := rune(b)
			if b >= 0x80 && b <= 0x9f && strings.HasSuffix(charset, "1252") {
				character = special[b-0x80]
			}
			text = utf8.AppendRune(text, character)
		}
		return string(text)
	}
	return string(data)
}
