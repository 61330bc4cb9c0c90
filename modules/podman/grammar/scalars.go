package grammar

import (
	"encoding/json"
	"net"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
	"golang.org/x/sys/unix"
)

// The meanings of values that are one thing. What Podman would refuse stays as it was written.

func one(text string) []string { return []string{text} }

func lowerCase(text string) []string { return one(strings.ToLower(text)) }

func cleanPath(text string) []string { return one(path.Clean(text)) }

func number(text string) []string {
	if whole, err := strconv.ParseInt(text, 0, 64); err == nil {
		return one(strconv.FormatInt(whole, 10))
	}
	if fraction, err := strconv.ParseFloat(text, 64); err == nil {
		return one(strconv.FormatFloat(fraction, 'f', -1, 64))
	}
	return one(text)
}

func octal(text string) []string {
	if bits, err := strconv.ParseUint(text, 8, 32); err == nil {
		return one(strconv.FormatUint(bits, 8))
	}
	return one(text)
}

func size(text string) []string {
	if bytes, err := units.RAMInBytes(text); err == nil {
		return one(strconv.FormatInt(bytes, 10))
	}
	return one(text)
}

func duration(text string) []string {
	if length, err := time.ParseDuration(text); err == nil {
		return one(length.String())
	}
	return one(text)
}

func address(text string) []string {
	if ip, err := netip.ParseAddr(text); err == nil {
		return one(ip.String())
	}
	if mac, err := net.ParseMAC(text); err == nil {
		return one(mac.String())
	}
	return one(text)
}

func signal(text string) []string {
	if known := unix.SignalNum("SIG" + strings.TrimPrefix(strings.ToUpper(text), "SIG")); known != 0 {
		return one(strconv.Itoa(int(known)))
	}
	return number(text)
}

func capability(text string) []string { return one(strings.TrimPrefix(strings.ToUpper(text), "CAP_")) }

func restartPolicy(text string) []string {
	if text = strings.TrimSuffix(strings.ToLower(text), ":0"); text == "never" {
		return one("no")
	}
	return one(text)
}

func imageVolume(text string) []string {
	if text == "anonymous" {
		return one("bind")
	}
	return one(text)
}

func podName(text string) []string { return one(strings.TrimPrefix(text, "new:")) }

func namespaces(text string) []string {
	if text == "" {
		return one("none")
	}
	if added, found := strings.CutPrefix(text, "+"); found {
		text = "ipc,net,uts," + added
	}
	return sortedSet(strings.Split(text, ","))
}

// span reads `3` or `3-5`.
func span(text string) (first, last uint64, ok bool) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.ParseUint(from, 10, 16)
	last, lastErr := strconv.ParseUint(to, 10, 16)
	return first, last, firstErr == nil && lastErr == nil && first <= last
}

func numberRanges(text string) []string {
	var members []string
	for part := range strings.SplitSeq(text, ",") {
		first, last, ok := span(part)
		if !ok {
			return one(text)
		}
		for n := first; n <= last; n++ {
			members = append(members, strconv.FormatUint(n, 10))
		}
	}
	return sortedSet(members)
}

// entrypoint reads a JSON list of words, or one word.
func entrypoint(text string) []string {
	var words []string
	if json.Unmarshal([]byte(text), &words) != nil {
		words = one(text)
	}
	if len(words) == 0 {
		return one("")
	}
	return words
}

func healthCommand(text string) []string {
	var words []string
	if json.Unmarshal([]byte(text), &words) != nil || len(words) == 0 {
		first, rest, _ := strings.Cut(text, " ")
		switch strings.ToUpper(first) {
		case "NONE":
			return one("NONE")
		case "CMD":
			return append(one("CMD"), strings.Fields(rest)...)
		case "CMD-SHELL":
			text = rest
		}
		return []string{"CMD-SHELL", text}
	}
	switch {
	case slices.Contains([]string{"CMD", "CMD-SHELL", "NONE"}, words[0]):
		return words
	case len(words) == 1:
		return []string{"CMD-SHELL", words[0]}
	}
	return append(one("CMD"), words...)
}
