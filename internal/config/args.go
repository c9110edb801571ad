package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kingpin/v2"
)

// values are what was given for some flags, by their names. A boolean is "true" or "false".
type values map[string][]string

func (v values) args() (args []string) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		for _, value := range v[name] {
			args = append(args, "--"+name+"="+value)
		}
	}
	return args
}

// parseArgs sets the flags of app, and returns the command and what was given.
func parseArgs(app *kingpin.Application, args []string) (command string, given values, err error) {
	if args, err = plainArgs(app, args); err != nil {
		return "", nil, err
	}
	given = values{}
	command, err = app.Action(func(parsed *kingpin.ParseContext) error {
		for _, element := range parsed.Elements {
			if flag, ok := element.Clause.(*kingpin.FlagClause); ok {
				name := flag.Model().Name
				given[name] = append(given[name], *element.Value)
			}
		}
		return nil
	}).Parse(args)
	return command, given, err
}

// plainArgs spells --flag=true and --flag=false as kingpin wants them, also inside an @FILE.
func plainArgs(app *kingpin.Application, args []string) (plain []string, err error) {
	for _, arg := range args {
		some := []string{arg}
		if path, isFile := strings.CutPrefix(arg, "@"); isFile {
			if some, err = kingpin.ExpandArgsFromFile(path); err != nil {
				return nil, err
			}
		}
		for _, arg := range some {
			if arg, err = plainBoolean(app, arg); err != nil {
				return nil, err
			}
			plain = append(plain, arg)
		}
	}
	return plain, nil
}

func plainBoolean(app *kingpin.Application, arg string) (string, error) {
	spelling, value, hasValue := strings.Cut(arg, "=")
	name, isFlag := strings.CutPrefix(spelling, "--")
	name, negated := strings.CutPrefix(name, "no-")
	if flag := app.GetFlag(name); !isFlag || !hasValue || flag == nil || !flag.Model().IsBoolFlag() {
		return arg, nil
	}
	switch on, err := strconv.ParseBool(value); {
	case err != nil:
		return "", fmt.Errorf("%s takes true or false, not %q", spelling, value)
	case on == negated:
		return "--no-" + name, nil
	default:
		return "--" + name, nil
	}
}
