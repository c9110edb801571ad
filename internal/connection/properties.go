package connection

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	javaprops "github.com/magiconair/properties"
)

// properties are a client's settings, or a login module's options.
type properties map[string]string

const byteOrderMark = "\ufeff"

var (
	lineEnd        = regexp.MustCompile(`\r\n|\r|\n|\z`)
	continuedAfter = regexp.MustCompile(`\\[ \t]+\n`)
)

// parseProperties reads a client's file as Kafka does: ISO 8859-1, and values trimmed.
func parseProperties(text []byte) (properties, error) {
	props, err := loadProperties(text, javaprops.ISO_8859_1)
	for key, value := range props {
		props[key] = trimValue(value)
	}
	return props, err
}

func trimValue(value string) string { return strings.Trim(value, " \t\r\n") }

// loadProperties is java.util.Properties' load.
func loadProperties(text []byte, encoding javaprops.Encoding) (properties, error) {
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("the file is binary or UTF-16: save it as plain ASCII text")
	}
	// The library ends a value at a backslash that CRLF or a space follows.
	text = lineEnd.ReplaceAll(bytes.TrimPrefix(text, []byte(byteOrderMark)), []byte("\n"))
	text = continuedAfter.ReplaceAll(text, []byte("\\\n"))
	loader := javaprops.Loader{Encoding: encoding, DisableExpansion: true}
	parsed, err := loader.LoadBytes(text)
	if err != nil {
		// The library's message may quote a password, so keep only its line number.
		var line int
		_, _ = fmt.Sscanf(err.Error(), "properties: Line %d", &line)
		return nil, fmt.Errorf(`near line %d: expected key=value, with every literal backslash written \\`, line)
	}
	if parsed.Len() == 0 {
		return nil, errors.New("the file has no settings")
	}
	return parsed.Map(), nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// setKeys returns, in order, the keys that have a value.
func (p properties) setKeys() []string {
	return slices.DeleteFunc(sortedKeys(p), func(key string) bool { return p[key] == "" })
}

// firstSet returns the first key with this prefix that has a value, or "".
func (p properties) firstSet(prefix string) string {
	for _, key := range p.setKeys() {
		if strings.HasPrefix(key, prefix) {
			return key
		}
	}
	return ""
}

func splitList(list string) []string {
	var items []string
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// firstWord shortens a value for an error: a stray backslash may have joined a secret to it.
func firstWord(value string) string {
	if end := strings.IndexAny(value, " \t\n=:"); end >= 0 {
		return value[:end] + "..."
	}
	return value
}
