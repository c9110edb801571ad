package config

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
)

var lookaround = regexp.MustCompile(`^\(\?<?[=!]`)

// compileRegex names a lookaround, which works in Java, and which Go only calls invalid. instead says what to do without one.
func compileRegex(flag, text, instead string) (*regexp.Regexp, error) {
	compiled, err := regexp.Compile(text)
	if fault, ok := errors.AsType[*syntax.Error](err); ok && lookaround.MatchString(fault.Expr) {
		return nil, fmt.Errorf("--%s: %#q is a lookahead or lookbehind, which Go's regexes do not have: %s", flag, lookaround.FindString(fault.Expr), instead)
	}
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	return compiled, nil
}
