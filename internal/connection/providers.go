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

// resolve fills in the placeholders of the chosen keys from Kafka's config providers. As in Kafka, text
// that names no listed provider stays as it is. A missing value is an error, where Kafka would log in with the placeholder.
func (p properties) resolve(fs files, chosen func(key string) bool) (failed error) {
	for _, key := range slices.DeleteFunc(p.setKeys(), func(key string) bool { return !chosen(key) }) {
		p[key] = trimValue(placeholder.ReplaceAllStringFunc(p[key], func(text string) string {
			parts := placeholder.FindStringSubmatch(text)
			if !p.listsProvider(parts[1]) {
				return text
			}
			value, err := p.provide(fs, parts[1], parts[2], parts[3])
			if err != nil && failed == nil {
				failed = fmt.Errorf("%s: %q: %w", key, text, err)
			}
			return value
		}))
	}
	return failed
}

func (p properties) listsProvider(name string) bool {
	return slices.Contains(splitList(p[providersKey]), name)
}

// undeclaredPlaceholder returns a security setting that names a provider by one of its usual names, or "".
func (p properties) undeclaredPlaceholder() string {
	for _, key := range p.setKeys() {
		for _, parts := range placeholder.FindAllStringSubmatch(p[key], -1) {
			usual := slices.Contains([]string{"file", "dir", "directory", "env"}, parts[1])
			if usual && !p.listsProvider(parts[1]) && (protocol{tls: true, sasl: true}).reads(key) {
				return key
			}
		}
	}
	return ""
}

func (p properties) provide(fs files, provider, path, key string) (string, error) {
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
