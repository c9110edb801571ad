package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// entry is a key of a YAML mapping, with its line and its value.
type entry struct {
	key   string
	line  int
	value *yaml.Node
}

// syntaxAdvice goes by the parser's words, which do not say what was meant.
var syntaxAdvice = map[string]string{
	"unknown escape character":            "put a regex or a path with a backslash in single quotes",
	"cannot start any token":              "indent with spaces, and quote a value that starts with a sign such as @ or %",
	"expected alphabetic or numeric":      "quote a value that starts with * or &",
	"did not find expected key":           "check the indentation, and quote a value that starts with [ or {",
	"did not find expected ','":           "close the bracket, and quote a value inside it that has one of [ ] { } ?",
	"mapping values are not allowed":      "check the indentation, and that the key above ends in a colon and a space",
	"unknown anchor":                      "quote a value that starts with *",
	"UTF-8":                               "save the file as UTF-8",
	"control characters are not allowed":  "save the file as UTF-8",
	"could not find expected ':'":         "write key: value, with a space after the colon",
	"found unexpected end of stream":      "close the quotes",
	"did not find expected '-' indicator": "check the indentation",
	"did not find expected node content":  "quote a value inside brackets that starts with a sign, such as an IPv6 address",
	"invalid map key":                     "fill in the template's {{ }}, or quote a value that starts with {",
	"cannot decode":                       "quote a value that starts with !",
}

var (
	// unwanted are the parser's own line, and what it quotes, which may be a password.
	unwanted = regexp.MustCompile(`(?s)^yaml: (line \d+: )?| '.*' referenced|: (map\[|\[\]).*| !!.*`)
	// variable would be taken as it stands: as a wrong password, or a filter that matches nothing.
	variable = regexp.MustCompile(`\$\{\w[^}]*\}|^\$\(\w+\)$`)
	// pastedSign finds, outside comments, what comes along from a web page or a chat.
	pastedSign = regexp.MustCompile("(?m)^[^#\n]*\u00a0|^```")
)

// parseYAML returns the one document in text. An empty file gives an empty node.
func parseYAML(text []byte) (*yaml.Node, error) {
	if at := pastedSign.FindIndex(text); at != nil {
		return nil, fmt.Errorf("line %d: it has a no-break space or a ``` fence, as pasted text can: retype or remove it", 1+bytes.Count(text[:at[0]], []byte("\n")))
	}
	root, err := decodeYAML(text)
	if err == nil {
		return root, nil
	}
	if several, ok := errors.AsType[*yaml.TypeError](err); ok {
		return nil, errors.New(several.Errors[0])
	}
	// The parser gives no line, or that of the enclosing block. The fault is in the first line with which it appears.
	lines := slices.Collect(bytes.Lines(text))
	line := sort.Search(len(lines), func(count int) bool {
		_, early := decodeYAML(slices.Concat(lines[:count]...))
		return early != nil && early.Error() == err.Error()
	})
	message := fmt.Sprintf("line %d: %s", line, unwanted.ReplaceAllString(err.Error(), ""))
	for words, advice := range syntaxAdvice {
		if strings.Contains(message, words) {
			return nil, fmt.Errorf("%s: %s", message, advice)
		}
	}
	return nil, errors.New(message)
}

func decodeYAML(text []byte) (*yaml.Node, error) {
	root := &yaml.Node{}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if err == nil {
			err = document.Decode(new(any)) // This finds a repeated key, and an alias that contains itself.
		}
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, err
		case isNull(document.Content[0]):
		case !isNull(root):
			return nil, errors.New("this is in a second YAML document: put all clusters in one")
		default:
			root = document.Content[0]
		}
	}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// items are those of a list, or else the node itself.
func items(node *yaml.Node) (all []*yaml.Node) {
	if node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}
	}
	for _, item := range node.Content {
		all = append(all, resolve(item))
	}
	return all
}

// entries are a mapping's own, and then those that it merges in with <<. Anything else has none.
func entries(mapping *yaml.Node) (all []entry) {
	if mapping.Kind != yaml.MappingNode {
		return nil
	}
	var merged []entry
	for pair := range slices.Chunk(mapping.Content, 2) {
		if key, value := pair[0], resolve(pair[1]); key.ShortTag() != "!!merge" {
			all = append(all, entry{resolve(key).Value, key.Line, value})
		} else {
			for _, other := range items(value) {
				merged = append(merged, entries(other)...)
			}
		}
	}
	for _, e := range merged {
		if !slices.ContainsFunc(all, func(own entry) bool { return own.key == e.key }) {
			all = append(all, e)
		}
	}
	return all
}

// scalar is a value as it was typed. It refuses what YAML would silently read as something else. No error quotes the value.
func scalar(node *yaml.Node) (string, error) {
	text := strings.TrimRight(node.Value, "\n")
	switch {
	case node.Kind != yaml.ScalarNode:
		return "", errors.New("takes text: quote a value that starts with [ or {, or has a colon and a space")
	case isNull(node):
		return "", errors.New("has no value: give one or remove the key, and quote a value that starts with # or &")
	case node.Style&yaml.TaggedStyle != 0 && node.ShortTag() != "!!str":
		return "", errors.New("has a YAML tag: a value that starts with ! needs quotes")
	case strings.ContainsFunc(text, unicode.IsControl):
		return "", errors.New("has a line break or a control character: put a value with a backslash in single quotes")
	case variable.MatchString(text):
		return "", errors.New("has a variable, and none is expanded: write the value out, or put a password in sasl_password_file")
	case node.Style == 0 && strings.IndexAny(text, "“”„‘’") == 0:
		return "", errors.New("is in curly quotes: use straight ones")
	}
	return text, nil
}
