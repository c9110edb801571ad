package connection

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	javaprops "github.com/magiconair/properties"
)

const (
	providersKey   = "config.providers"
	kafkaProviders = "org.apache.kafka.common.config.provider."
)

// placeholder is ${provider:path:key} or ${provider:key}, as Kafka's ConfigTransformer matches it.
var placeholder = regexp.MustCompile(`\$\{([^}]*?):(?:([^}]*?):)?([^}]*?)\}`)

// resolve fills in the placeholders of the chosen keys from Kafka's config providers. One that
// has no value is an error, where Kafka would go on and log in with the placeholder itself.
func (p properties) resolve(fs files, chosen func(key string) bool) error {
	for _, key := range slices.DeleteFunc(p.setKeys(), func(key string) bool { return !chosen(key) }) {
		var failed error
		filled := placeholder.ReplaceAllStringFunc(p[key], func(text string) string {
			parts := placeholder.FindStringSubmatch(text)
			if !p.isProvider(parts[1]) {
				return text
			}
			value, err := p.provide(fs, parts[1], parts[2], parts[3])
			if err != nil && failed == nil {
				failed = fmt.Errorf("%s: %q: %w", key, text, err)
			}
			return value
		})
		switch {
		case failed != nil:
			return failed
		case isJAAS(p[key]) && !isJAAS(filled):
			return errors.New(key + `: a provided value breaks the line: quote its placeholder, and write any quote in the value as \"`)
		}
		p[key] = trimValue(filled)
	}
	return nil
}

func isJAAS(value string) bool {
	_, err := parseJAAS(value)
	return err == nil
}

func (p properties) listsProvider(name string) bool {
	return slices.Contains(splitList(p[providersKey]), name)
}

// isProvider tells a placeholder from a password that looks like one. A usual name counts even if it is not listed.
func (p properties) isProvider(name string) bool {
	return p.listsProvider(name) || p[providersKey+"."+name+".class"] != "" || slices.Contains([]string{"file", "dir", "directory", "env"}, name)
}

func (p properties) provide(fs files, provider, path, key string) (string, error) {
	if !p.listsProvider(provider) {
		return "", fmt.Errorf("%s does not list %s", providersKey, provider)
	}
	prefix := providersKey + "." + provider + "."
	allowedPaths := splitList(p[prefix+"param.allowed.paths"])
	read := func(path string) ([]byte, error) {
		if allowedPaths != nil && !slices.ContainsFunc(allowedPaths, func(allowed string) bool { return isWithin(path, allowed) }) {
			return nil, errors.New("the path is not under " + prefix + "param.allowed.paths")
		}
		return fs.read(path)
	}
	switch class := p[prefix+"class"]; class {
	case kafkaProviders + "FileConfigProvider":
		if path == "" {
			return "", errors.New("write it as ${" + provider + ":path:key}")
		}
		text, err := read(path)
		if err != nil {
			return "", err
		}
		return valueIn(text, key)
	case kafkaProviders + "DirectoryConfigProvider":
		if path == "" || key != filepath.Base(key) {
			return "", errors.New("write it as ${" + provider + ":directory:file}")
		}
		text, err := read(filepath.Join(path, key))
		// A line end would break a quoted JAAS value.
		return strings.TrimRight(strings.TrimPrefix(string(text), byteOrderMark), "\r\n"), err
	case kafkaProviders + "EnvVarConfigProvider", "io.strimzi.kafka.EnvVarConfigProvider":
		return variable(key, cmp.Or(p[prefix+"param.allowlist.pattern"], ".*"))
	case "":
		return "", errors.New(prefix + "class is not set")
	default:
		return "", fmt.Errorf("the provider %s is not supported: use FileConfigProvider, DirectoryConfigProvider or EnvVarConfigProvider of %s",
			firstWord(class), strings.TrimSuffix(kafkaProviders, "."))
	}
}

func isWithin(path, root string) bool {
	relative, err := filepath.Rel(root, path)
	return err == nil && filepath.IsLocal(relative)
}

// valueIn reads UTF-8, as Kafka's file provider does.
func valueIn(text []byte, key string) (string, error) {
	values, err := loadProperties(text, javaprops.UTF8)
	value, found := values[key]
	if err == nil && !found {
		err = errors.New("the file has no such key")
	}
	return value, err
}

func variable(name, allowed string) (string, error) {
	pattern, err := regexp.Compile("^(?:" + allowed + ")$")
	value, set := os.LookupEnv(name)
	switch {
	case err != nil:
		return "", fmt.Errorf("param.allowlist.pattern is not in RE2 syntax, which has no lookahead: %w", err)
	case !pattern.MatchString(name):
		return "", errors.New("the variable does not match param.allowlist.pattern")
	case !set:
		return "", errors.New("the variable is not set")
	}
	return strings.TrimRight(value, "\r\n"), nil
}
