package config

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-kit/log"
	"go.yaml.in/yaml/v3"
)

// keyOf is a per-cluster flag's key in the clusters file.
func keyOf(flag string) string {
	if flag == "kafka.server" {
		return "servers"
	}
	return strings.NewReplacer(".", "_", "-", "_").Replace(strings.ToLower(strings.TrimPrefix(flag, "kafka.")))
}

// flagOfKey names the right spelling of a key that differs only in case and punctuation, or is the flag's own name.
func flagOfKey(key string) (*kingpin.FlagModel, error) {
	letters := func(name string) string {
		return strings.NewReplacer(".", "", "-", "", "_", "").Replace(strings.TrimSuffix(strings.ToLower(name), "s"))
	}
	advice := "the keys are the per-cluster flags of --help, such as topic_exclude for --topic.exclude"
	for _, flag := range perClusterFlags() {
		switch known := keyOf(flag.Name); {
		case known == key:
			return flag, nil
		case letters(key) == letters(known), letters(key) == letters(flag.Name), known == "servers" && letters(key) == "bootstrapserver":
			advice = "write " + known
		}
	}
	return nil, fmt.Errorf("unknown key %q: %s", key, advice)
}

// valuesOfKey gives a key's value as the command line would. A relative path is taken from dir.
func valuesOfKey(flag *kingpin.FlagModel, node *yaml.Node, dir string) (all []string, err error) {
	nodes := []*yaml.Node{node}
	if list, ok := flag.Value.(interface{ IsCumulative() bool }); ok && list.IsCumulative() {
		nodes = items(node)
	}
	for _, node := range nodes {
		text, err := scalar(node)
		if err != nil {
			return nil, fmt.Errorf("%s %w", keyOf(flag.Name), err)
		}
		if on := false; flag.IsBoolFlag() && node.Decode(&on) == nil { // also yes, no, on and off
			text = strconv.FormatBool(on)
		}
		if getter, ok := flag.Value.(kingpin.Getter); ok && node.ShortTag() == "!!float" {
			if _, whole := getter.Get().(int); whole { // kingpin would read 1.000 as 1.
				return nil, fmt.Errorf("%s takes a whole number, with no point in it", keyOf(flag.Name))
			}
		}
		if flag.PlaceHolder == "FILE" && text != "" && !filepath.IsAbs(text) {
			text = filepath.Join(dir, text)
		}
		all = append(all, text)
	}
	// Alone, because kingpin does not say which flag has the bad value.
	if _, err := parseClusterFlags(values{flag.Name: all}); err != nil {
		return nil, fmt.Errorf("%s: %s", keyOf(flag.Name), strings.TrimPrefix(err.Error(), "--"+flag.Name+" "))
	}
	return all, nil
}

var flagInText = regexp.MustCompile(`--[a-z]+\.[\w.-]*\w`)

// withKeys words a message about flags for one who wrote keys, and lists those keys.
func withKeys(message string) (worded string, keys []string) {
	return flagInText.ReplaceAllStringFunc(message, func(spelling string) string {
		key := keyOf(spelling[len("--"):])
		if _, err := flagOfKey(key); err != nil {
			return spelling
		}
		keys = append(keys, key)
		return key
	}), keys
}

// inFileWords passes on a connection's warnings with keys for flags.
func inFileWords(logger log.Logger) log.Logger {
	return log.LoggerFunc(func(line ...any) error {
		line = slices.Clone(line)
		for n, part := range line {
			if text, isText := part.(string); isText {
				line[n], _ = withKeys(text)
			}
		}
		return logger.Log(line...)
	})
}
