package config

import (
	"fmt"
	"regexp"

	"github.com/alecthomas/kingpin/v2"
)

const everything, nothing = ".*", "^$"

// filter is a pair of flags that pick names. As in kafka_exporter, the patterns are not anchored.
type filter struct {
	subject          string
	include, exclude *string
}

func addFilter(app *kingpin.Application, subject string) filter {
	return filter{
		subject: subject,
		include: app.Flag(subject+".filter", "Regex of the "+subject+"s to watch.").Default(everything).String(),
		exclude: app.Flag(subject+".exclude", "Regex of the "+subject+"s to leave out.").Default(nothing).String(),
	}
}

// An empty --topic.exclude, as an unset variable gives, means no exclusion and not all.
func (f filter) excludes() bool { return *f.exclude != nothing && *f.exclude != "" }

func (f filter) compile() (func(name string) bool, error) {
	include, err := regexp.Compile(*f.include)
	if err != nil {
		return nil, fmt.Errorf("--%s.filter: %w", f.subject, err)
	}
	exclude, err := regexp.Compile(*f.exclude)
	if err != nil {
		return nil, fmt.Errorf("--%s.exclude: %w", f.subject, err)
	}
	all, excludes := *f.include == everything, f.excludes()
	return func(name string) bool {
		return (all || include.MatchString(name)) && (!excludes || !exclude.MatchString(name))
	}, nil
}

func (f filter) String() string {
	if f.excludes() {
		return *f.include + " except " + *f.exclude
	}
	return *f.include
}
