package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/go-kit/log"
	"go.yaml.in/yaml/v3"
)

// clustersFile is what --config.file names.
type clustersFile struct {
	path string
	// defaults are the per-cluster flags on the command line.
	defaults values
	// only narrows it to these clusters. The files that the others name are then not read.
	only   []string
	logger log.Logger
}

func (f clustersFile) load() ([]Cluster, error) {
	text, err := os.ReadFile(f.path)
	if err != nil {
		return nil, fmt.Errorf("--config.file: %w", err)
	}
	clusters, err := f.parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	return clusters, nil
}

func (f clustersFile) parse(text []byte) (clusters []Cluster, err error) {
	named, err := clusterEntries(text)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, e := range named {
		if names = append(names, e.key); len(f.only) > 0 && !slices.Contains(f.only, e.key) {
			continue
		}
		cluster, err := f.loadCluster(e)
		if err != nil {
			return nil, err
		}
		clusters = append(clusters, cluster)
	}
	for _, name := range f.only {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("--cluster: %q is not one of %q", name, names)
		}
	}
	return clusters, nil
}

const example = `payments: {servers: ["kafka-1:9092"]}`

func clusterEntries(text []byte) (named []entry, err error) {
	root, err := parseYAML(text)
	if err != nil {
		return nil, err
	}
	line := max(root.Line, 1)
	for _, e := range entries(root) {
		switch {
		case e.key == "clusters":
			named, line = entries(e.value), e.line
		case !strings.HasPrefix(e.key, "x-"): // As in Compose, these are a place for anchors.
			return nil, fmt.Errorf("line %d: unknown key %q: the file has the key clusters, with each cluster indented under it", e.line, e.key)
		}
	}
	if len(named) == 0 {
		return nil, fmt.Errorf("line %d: no cluster is named: write clusters: and indent each name under it, with no dash, as in %s", line, example)
	}
	return named, nil
}

func (f clustersFile) loadCluster(named entry) (Cluster, error) {
	fail := func(line int, message string) (Cluster, error) {
		return Cluster{}, fmt.Errorf("line %d: cluster %q: %s", line, named.key, message)
	}
	switch {
	case named.key == "" || strings.ContainsFunc(named.key, func(r rune) bool { return !unicode.IsPrint(r) }):
		return fail(named.line, "a name must be visible text")
	case named.value.Kind != yaml.MappingNode:
		return fail(named.line, "its keys must be indented under it, each with a space after the colon, as in "+example)
	}
	given, lines := values{}, map[string]int{}
	maps.Copy(given, f.defaults)
	for _, e := range entries(named.value) {
		flag, err := flagOfKey(e.key)
		if err != nil && isNull(e.value) { // It is not quoted, because it may be the rest of a password.
			return fail(e.line, "an unknown key has no value: inside { }, quote a value that has a comma, and put a space after each key's colon")
		}
		if err == nil {
			given[flag.Name], err = valuesOfKey(flag, e.value, filepath.Dir(f.path))
		}
		if err != nil {
			return fail(e.line, err.Error())
		}
		lines[e.key] = e.line
	}

	cluster, err := loadCluster(named.key, given, f.logger)
	if err != nil {
		message, keys := withKeys(err.Error())
		line := 0
		for _, key := range keys {
			line = cmp.Or(line, lines[key])
		}
		return fail(cmp.Or(line, named.line), message)
	}
	return cluster, nil
}
