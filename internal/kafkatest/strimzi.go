package kafkatest

import (
	_ "embed"
	"testing"

	"github.com/stretchr/testify/require"
)

//go:embed strimzi.xml
var strimziPOM []byte

// StrimziOAuth is a plugin with Strimzi's OAuth client.
func StrimziOAuth(t testing.TB) string {
	jars, err := Jars(Versioned("strimzi-oauth", strimziPOM), strimziPOM)
	require.NoError(t, err)
	return jars
}
