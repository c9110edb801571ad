package connection

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestJAASOptions(t *testing.T) {
	for options, want := range map[string]properties{
		``:                                  {},
		`a=b.c-d$1  e = "f" g='h'`:          {"a": "b.c-d$1", "e": "f", "g": "h"},
		`a="it's" b='"x"' c="" d=";" e="="`: {"a": "it's", "b": `"x"`, "c": "", "d": ";", "e": "="},
		`a="\"\\\t\101\q\477"`:              {"a": "\"\\\tAq'7"},
		"/* a=1; */ b='//' // c=3\n":        {"b": "//"},
	} {
		entry, err := parseJAAS("M REQUIRED " + options + ";")
		require.NoError(t, err, options)
		require.Equal(t, jaasEntry{"M", want}, entry)
	}
}

func TestJAASErrors(t *testing.T) {
	for line, want := range map[string]string{
		`M required a="b"`:        "closing ; is missing",
		`M required a=b/c;`:       "needs quotes",
		`M required a="b;`:        "never closed",
		`M required; N required;`: "after the closing ;",
		`M a="b";`:                `"required"`,
		`;`:                       `"required"`,
		`M required a=b c d e;`:   "option 2 is not",
		`M required a=;`:          "option 1 is not",
	} {
		_, err := parseJAAS(line)
		require.ErrorContains(t, err, want, line)
	}
}

func TestJAASSeededFuzz(t *testing.T) {
	pieces := []string{`"`, `'`, `\`, ";", "=", " ", "/", "/*", "*/", "\n", "\x00", "\xff", "é", `\7`, "required", "password=", secret}
	random := rand.New(rand.NewPCG(1, 2))
	noise := func() (text string) {
		for range random.IntN(4) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 3000 {
		checkJAASPassword(t, noise(), noise(), uint8(random.IntN(256)))
	}
}

func FuzzJAAS(f *testing.F) {
	f.Add(`" a='`, `\;/*`, uint8(90))
	f.Fuzz(checkJAASPassword)
}

// checkJAASPassword expects an escaped password back intact, and none of it in the error for a broken line.
func checkJAASPassword(t *testing.T, before, after string, cut uint8) {
	head, password := loginModules[0]+` required username="u" password="`, before+secret+after
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(password)
	options, err := loginOptions(head + escaped + `";`)
	require.NoError(t, err)
	require.Equal(t, password, options["password"])

	broken := head + password + `";`
	at := int(cut) % len(broken)
	for _, line := range []string{broken, broken[:at], broken[at:], broken[:at] + before + broken[at:]} {
		if _, err := loginOptions(line); err != nil {
			require.NotContains(t, err.Error(), secret[:4])
		}
	}
}
