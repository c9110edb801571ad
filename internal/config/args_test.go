package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAMistypedPasswordIsNotQuoted(t *testing.T) {
	for want, args := range map[string][]string{
		"argument 3 is not a command or a flag": {"--sasl.password", "two", "hunter2"},
		"argument 2 is not a command or a flag": {"check", "sasl.password=hunter2"},
		"argument 1 is not a command or a flag": {"sasl.password=hunter2"},
		"write --name=@value":                   {"--sasl.password", "@hunter2"},
		"write --sasl.password=value":           {"--sasl.password hunter2"},
	} {
		_, err := Parse(args)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
	cfg, err := Parse([]string{"--sasl.password=@two words"})
	require.NoError(t, err)
	require.Equal(t, []string{"@two words"}, cfg.perCluster["sasl.password"])
}
