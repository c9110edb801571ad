package connection

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-kit/log"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/stretchr/testify/require"
)

// secret is the password wherever a test checks that none leaks.
const secret = "hunter2hunter2"

const (
	plainJAAS = "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required "
	plainHead = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n"
)

// TestMain keeps the developer's credentials, and AWS's instance metadata service, out of every test.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); regexp.MustCompile(`^(AWS_|SASL_|OAUTH_|KRB5)`).MatchString(name) {
			os.Unsetenv(name)
		}
	}
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	os.Exit(m.Run())
}

func load(t *testing.T, args ...string) (Settings, *bytes.Buffer, error) {
	t.Helper()
	app := kingpin.New("test", "")
	flags, logged := AddFlags(app), &bytes.Buffer{}
	flags.Logger = log.NewLogfmtLogger(logged)
	_, err := app.Parse(args)
	require.NoError(t, err)
	settings, err := flags.Load()
	t.Cleanup(func() { require.NotContains(t, logged.String(), secret) })
	return settings, logged, err
}

func mustLoad(t *testing.T, args ...string) Settings {
	t.Helper()
	settings, _, err := load(t, args...)
	require.NoError(t, err)
	return settings
}

func requireRefused(t *testing.T, want string, args ...string) {
	t.Helper()
	_, _, err := load(t, args...)
	require.ErrorContains(t, err, want)
	require.NotContains(t, err.Error(), secret)
	require.NotContains(t, err.Error(), "\n")
}

func file[T string | []byte](t *testing.T, content T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	rewrite(t, path, content)
	return path
}

func rewrite[T string | []byte](t *testing.T, path string, content T) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

func configFlag(t *testing.T, lines ...string) string {
	t.Helper()
	return "--kafka.command-config=" + file(t, strings.Join(lines, "\n"))
}

func start(ctx context.Context, settings Settings) (string, error) {
	_, message, err := settings.SASL.Start(sasl.WithMetadata(ctx, &sasl.Metadata{Host: "broker.test", Port: 9098}))
	return string(message), err
}

// firstMessage is what a new connection would send to log in.
func firstMessage(t *testing.T, settings Settings) string {
	t.Helper()
	message, err := start(t.Context(), settings)
	require.NoError(t, err)
	return message
}
