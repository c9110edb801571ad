package config

import (
	"fmt"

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
	includeFlag, excludeFlag := f.subject+".filter", f.subject+".exclude"
	instead := fmt.Sprintf("put what to watch in --%s, and what to leave out in --%s", includeFlag, excludeFlag)
	include, err := compileRegex(includeFlag, *f.include, instead)
	if err != nil {
		return nil, err
	}
	exclude, err := compileRegex(excludeFlag, *f.exclude, instead)
	if err != nil {
		return nil, err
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
