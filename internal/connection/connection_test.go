package connection

import (
	"strings"
	"testing"

	"github.com/alecthomas/kingpin/v2"
	"github.com/stretchr/testify/require"
)

func TestServers(t *testing.T) {
	require.Equal(t, Settings{Servers: []string{"localhost:9092"}}, mustLoad(t))
	require.Equal(t, []string{"a:1", "b_2.test:2", "[::1]:3"},
		mustLoad(t, "--kafka.server=a:1, b_2.test:2,", "--kafka.server=[::1]:3", "--kafka.server=PLAINTEXT://a:1").Servers)

	inFile := configFlag(t, "security.protocol=SSL", "bootstrap.servers=SSL://a:1, b:2")
	require.Equal(t, []string{"a:1", "b:2"}, mustLoad(t, inFile).Servers)
	require.Equal(t, []string{"c:3"}, mustLoad(t, inFile, "--kafka.server=c:3").Servers)

	for server, want := range map[string]string{
		"":                        "--kafka.server is empty",
		"kafka":                   `"kafka" is not host:port`,
		":9092":                   "is not host:port",
		"::1:9092":                "is not host:port",
		"a:1 b:2":                 "is not host:port",
		"a:0":                     "needs a port",
		"a:65536":                 "needs a port",
		"SASL_SSL://a:1":          "does not turn that protocol on",
		"user:" + secret + "@a:1": "do not belong in host:port",
	} {
		requireRefused(t, want, "--kafka.server="+server)
	}
}

func TestNoSecuritySettingIsDropped(t *testing.T) {
	t.Setenv(passwordEnv, secret)
	both := configFlag(t, "security.protocol=sasl_ssl", "sasl.mechanism=PLAIN", plainJAAS+`username="u";`)
	for name, c := range map[string]struct {
		args []string
		want protocol
	}{
		"the variable alone":    {nil, protocol{}},
		"a TLS flag":            {[]string{"--tls.server-name=a"}, protocol{tls: true}},
		"a SASL flag":           {[]string{"--sasl.username=u", "--sasl.handshake"}, protocol{sasl: true}},
		"the file":              {[]string{both}, protocol{tls: true, sasl: true}},
		"TLS off by flag":       {[]string{both, "--no-tls.enabled"}, protocol{sasl: true}},
		"SASL off by flag":      {[]string{both, "--no-sasl.enabled"}, protocol{tls: true}},
		"TLS on over plaintext": {[]string{configFlag(t, "security.protocol=PLAINTEXT"), "--tls.enabled"}, protocol{tls: true}},
	} {
		settings := mustLoad(t, c.args...)
		require.Equal(t, c.want, protocol{tls: settings.TLS != nil, sasl: settings.SASL != nil}, name)
	}
}

func TestRefusedFlags(t *testing.T) {
	for args, want := range map[string]string{
		"--sasl.enabled":    "PLAIN needs --sasl.username",
		"--sasl.username=u": "PLAIN needs --sasl.password-file",
		"--sasl.username=u --sasl.password-file=absent":      "--sasl.password-file: open absent",
		"--sasl.password-file=f --sasl.password=" + secret:   "not both",
		"--sasl.realm=R --sasl.username=u --sasl.password=p": "--sasl.realm needs --sasl.mechanism=GSSAPI",
		"--sasl.mechanism=md5":                               `--sasl.mechanism is "md5": use PLAIN`,
		"--sasl.oauthbearer-token-file=f":                    "needs --sasl.mechanism=OAUTHBEARER",
		"--sasl.aws-region=eu-west-1":                        "needs --sasl.mechanism=AWS_MSK_IAM",
		"--sasl.mechanism=oauthbearer":                       "OAUTHBEARER needs --sasl.oauthbearer-token-url",
		"--sasl.mechanism=awsiam":                            "set --sasl.aws-region",
		"--tls.cert-file=c":                                  "must be given together",
		"--kafka.command-config=absent":                      "--kafka.command-config: open absent",
	} {
		requireRefused(t, want, strings.Fields(args)...)
	}
}

func TestMechanismSpellings(t *testing.T) {
	for want, spellings := range map[string]string{
		"PLAIN":         "plain PLAIN",
		"SCRAM-SHA-256": "scram-sha256 SCRAM-SHA-256 Scram-Sha-256 sha256",
		"SCRAM-SHA-512": "scram-sha512 SCRAM-SHA-512 SCRAM_SHA_512 sha512",
	} {
		for spelling := range strings.FieldsSeq(spellings) {
			require.Equal(t, want, mustLoad(t, "--sasl.mechanism="+spelling, "--sasl.username=u", "--sasl.password=p").SASL.Name())
		}
	}
}

func TestFlagsThenEnvironmentThenFile(t *testing.T) {
	config := configFlag(t, plainHead, plainJAAS+`username="file" password="file";`)
	require.Equal(t, "\x00file\x00file", firstMessage(t, mustLoad(t, config)))
	t.Setenv(passwordEnv, "env\n")
	require.Equal(t, "\x00flag\x00env", firstMessage(t, mustLoad(t, config, "--sasl.username=flag")))
	require.Equal(t, "\x00file\x00 flag ", firstMessage(t, mustLoad(t, config, "--sasl.password-file="+file(t, "\ufeff flag \r\n"))))
	require.Equal(t, "SCRAM-SHA-512", mustLoad(t, config, "--sasl.mechanism=sha512").SASL.Name())

	kerberos := configFlag(t, "security.protocol=SASL_SSL", "sasl.kerberos.service.name=kafka",
		"sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true;")
	require.Equal(t, "\x00flag\x00env", firstMessage(t, mustLoad(t, kerberos, "--sasl.mechanism=plain", "--sasl.username=flag")))
}

func TestWarnings(t *testing.T) {
	for want, args := range map[string][]string{
		"shows in the process list":            {"--tls.enabled", "--sasl.username=u", "--sasl.password=" + secret},
		"line 2, has UTF-8 text":               {configFlag(t, "\ufeff# é", "client.id=é", "a=é")},
		"accepts any server":                   {"--tls.insecure-skip-tls-verify"},
		"unencrypted":                          {"--sasl.username=u", "--sasl.password-file=" + file(t, secret)},
		"because TLS is off":                   {configFlag(t, "security.protocol=PLAINTEXT", "ssl.truststore.location=t")},
		"other --tls flags are ignored":        {"--no-tls.enabled", "--tls.server-name=a"},
		"other --sasl flags are ignored":       {"--no-sasl.enabled", "--sasl.username=u"},
		"--sasl.handshake is ignored":          {"--no-sasl.handshake"},
		"--sasl.disable-PA-FX-FAST is ignored": {"--sasl.disable-PA-FX-FAST"},
		"--sasl.realm is ignored":              {"--sasl.mechanism=sha512", "--sasl.username=u", "--sasl.password-file=" + file(t, secret), "--sasl.realm=R"},
		"because SASL is off":                  {configFlag(t, "security.protocol=SSL", "sasl.mechanism=PLAIN")},
	} {
		_, logged, err := load(t, args...)
		require.NoError(t, err)
		require.Contains(t, logged.String(), want)
		require.Equal(t, 1, strings.Count(logged.String(), "\n"), logged.String())
	}
}

func TestHelpShowsNoSecret(t *testing.T) {
	t.Setenv(passwordEnv, secret)
	t.Setenv(tokenURLEnv, "https://idp.test/?key="+secret)
	var help strings.Builder
	app := kingpin.New("test", "").UsageWriter(&help)
	AddFlags(app)
	app.Usage([]string{"--sasl.password=" + secret})
	require.Contains(t, help.String(), passwordEnv)
	require.NotContains(t, help.String(), secret)
}

func TestPasswordFileRotates(t *testing.T) {
	path := file(t, "old\n")
	settings, logged, err := load(t, "--tls.enabled", "--sasl.username=u", "--sasl.password-file="+path)
	require.NoError(t, err)

	rewrite(t, path, "")
	for range 3 {
		require.Equal(t, "\x00u\x00old", firstMessage(t, settings))
	}
	require.Equal(t, 1, strings.Count(logged.String(), "keeping the last good"))

	rewrite(t, path, "new\n")
	require.Equal(t, "\x00u\x00new", firstMessage(t, settings))
}

func TestPropertiesRotateButKeepTheirProtocol(t *testing.T) {
	text := func(password string) string { return plainHead + plainJAAS + `username=u password=` + password + ";" }
	path := file(t, text("old"))
	settings := mustLoad(t, "--kafka.command-config="+path)
	for _, unusable := range []string{
		"",
		strings.TrimSuffix(text("ne"), ";"),
		strings.Replace(text("new"), "SASL_PLAINTEXT", "SASL_SSL", 1),
		strings.Replace(text("new"), "=PLAIN\n", "=SCRAM-SHA-256\n", 1),
	} {
		rewrite(t, path, unusable)
		require.Equal(t, "\x00u\x00old", firstMessage(t, settings))
	}
	rewrite(t, path, text("new"))
	require.Equal(t, "\x00u\x00new", firstMessage(t, settings))
}
