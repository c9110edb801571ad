package diagnosis

import (
	"regexp"
	"strings"
	"unicode"
)

const (
	separators = "-_.:/@ "
	uuid       = `[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`
	podLetter  = `[b-df-hj-np-tv-xz24-9]` // Kubernetes leaves out vowels.
)

var (
	uuidOrPodSuffix = regexp.MustCompile(uuid + `|-` + podLetter + `{8,10}-` + podLetter + `{5}\d*\b`)
	longWord        = regexp.MustCompile(`[[:alnum:]]{8,}`)
	trailingNumbers = regexp.MustCompile(`(?:(?:^|[` + separators + `]+)\d+)*[` + separators + `]*$`)
)

// ApplicationOf is a transactional id without its generated tail, unless a pattern's first group names it.
// The tail begins at the first part that a program made up.
func ApplicationOf(id string, patterns []*regexp.Regexp) string {
	for _, pattern := range patterns {
		if match := pattern.FindStringSubmatch(id); match != nil {
			return match[1]
		}
	}
	if at := uuidOrPodSuffix.FindStringIndex(id); at != nil {
		id = id[:at[0]]
	}
	for _, at := range longWord.FindAllStringIndex(id, -1) {
		if madeUp(id[at[0]:at[1]]) {
			id = id[:at[0]]
			break
		}
	}
	return trailingNumbers.ReplaceAllString(id, "")
}

// madeUp is true of a hash, of an id in capitals and digits such as a ULID, and of a long jumble of cases and digits.
func madeUp(word string) bool {
	class := func(c byte) [2]bool { return [2]bool{unicode.IsDigit(rune(c)), unicode.IsUpper(rune(c))} }
	changes := 0
	for n := 1; n < len(word); n++ {
		if class(word[n]) != class(word[n-1]) {
			changes++
		}
	}
	hasDigit := strings.ContainsAny(word, "0123456789")
	return hasDigit && strings.Trim(word, "0123456789abcdefABCDEF") == "" ||
		hasDigit && len(word) >= 20 && word == strings.ToUpper(word) ||
		len(word) >= 20 && 5*changes >= 2*len(word)
}
