package connection

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// jaasEntry is the value of sasl.jaas.config: module flag name=value ... ;
type jaasEntry struct {
	module  string
	options properties
}

type jaasToken struct {
	text        string
	punctuation bool // an = or ; outside quotes
}

// These follow java.io.StreamTokenizer as Kafka's JaasConfig sets it up, where even one slash starts a comment.
var (
	jaasLexeme = regexp.MustCompile(`^(?s:[\x00- ]+|/\*.*?\*/|/[^\r\n]*|[=;]|[^\x00- =;"'/]+` +
		`|"(?:\\.|[^"\\\r\n])*"|'(?:\\.|[^'\\\r\n])*')`)
	jaasEscape   = regexp.MustCompile(`(?s)\\([0-3][0-7]{0,2}|[4-7][0-7]?|.)`)
	jaasControls = strings.NewReplacer("a", "\a", "b", "\b", "f", "\f", "n", "\n", "r", "\r", "t", "\t", "v", "\v")
)

// parseJAAS never quotes its input in an error: in a broken line, any word may be part of a password.
func parseJAAS(line string) (jaasEntry, error) {
	tokens, err := scanJAAS(line)
	if err != nil {
		return jaasEntry{}, err
	}
	end := slices.Index(tokens, jaasToken{";", true})
	switch {
	case end < 0:
		return jaasEntry{}, errors.New(`the closing ; is missing (a line that goes on must end in \, and a value with / needs quotes)`)
	case end < len(tokens)-1:
		return jaasEntry{}, errors.New("there is text after the closing ; (give one login module, and quote a value with ;)")
	case end < 2 || tokens[0].punctuation ||
		!slices.Contains([]string{"required", "requisite", "sufficient", "optional"}, strings.ToLower(tokens[1].text)):
		return jaasEntry{}, errors.New(`expected a login module and then "required"`)
	}
	entry := jaasEntry{module: tokens[0].text, options: properties{}}
	position := 0
	for option := range slices.Chunk(tokens[2:end], 3) {
		position++
		if len(option) < 3 || option[0].punctuation || !option[1].punctuation || option[2].punctuation {
			return jaasEntry{}, fmt.Errorf(`option %d is not name="value"`, position)
		}
		entry.options[option[0].text] = option[2].text
	}
	return entry, nil
}

func scanJAAS(line string) ([]jaasToken, error) {
	var tokens []jaasToken
	for line != "" {
		lexeme := jaasLexeme.FindString(line)
		if lexeme == "" {
			return nil, errors.New("a quote is never closed")
		}
		line = line[len(lexeme):]
		switch first := lexeme[0]; {
		case first == '"' || first == '\'':
			tokens = append(tokens, jaasToken{text: jaasEscape.ReplaceAllStringFunc(lexeme[1:len(lexeme)-1], unescapeJAAS)})
		case first > ' ' && first != '/':
			tokens = append(tokens, jaasToken{text: lexeme, punctuation: first == '=' || first == ';'})
		}
	}
	return tokens, nil
}

func unescapeJAAS(escape string) string {
	if code, err := strconv.ParseUint(escape[1:], 8, 8); err == nil {
		return string(rune(code))
	}
	return jaasControls.Replace(escape[1:])
}
