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
	// A stray word is not quoted, because it may be part of a password.
	if n := slices.IndexFunc(args, func(arg string) bool { return err != nil && err.Error() == "unexpected "+arg }); n >= 0 {
		err = fmt.Errorf("argument %d is not a command or a flag: write each flag as --name=value, and quote a value that has a space", n+1)
	}
	return command, given, err
}

// plainArgs spells --flag=true and --flag=false as kingpin wants them, also inside an @FILE.
func plainArgs(app *kingpin.Application, args []string) (plain []string, err error) {
	for n, arg := range args {
		some := []string{arg}
		if path, isFile := strings.CutPrefix(arg, "@"); isFile {
			if some, err = kingpin.ExpandArgsFromFile(path); err != nil {
				return nil, fmt.Errorf("argument %d starts with @, but names no readable file of arguments: if it is a value, write --name=@value", n+1)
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
	if before, _, spaced := strings.Cut(spelling, " "); isFlag && spaced {
		return "", fmt.Errorf("%s has a space after it in the same argument: write %[1]s=value", before)
	}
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
