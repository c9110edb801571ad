package connection

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const providers = "config.providers=file, dir,env\n" +
	"config.providers.file.class=" + kafkaProviders + "FileConfigProvider\n" +
	"config.providers.dir.class=" + kafkaProviders + "DirectoryConfigProvider\n" +
	"config.providers.env.class=" + kafkaProviders + "EnvVarConfigProvider\n"

func providedPassword(t *testing.T, password string, lines ...string) string {
	return configFlag(t, append([]string{providers, plainHead, plainJAAS + `username="u" password="` + password + `";`}, lines...)...)
}

func TestProviders(t *testing.T) {
	t.Setenv("PASSWORD", "from env ${env:OTHER}")
	values, whole := file(t, "\ufeffother=x\r\npassword = é€ \r\n"), file(t, "whole file\n")
	for text, want := range map[string]string{
		"${file:" + values + ":password}":         "é€ ",
		"${dir:" + filepath.Dir(whole) + ":file}": "whole file",
		"a-${env:PASSWORD}-b":                     "a-from env ${env:OTHER}-b",
		"${vault:a:b}${HOME}":                     "${vault:a:b}${HOME}",
	} {
		allowed := "config.providers.file.param.allowed.paths=/absent," + filepath.Dir(values)
		require.Equal(t, "\x00u\x00"+want, firstMessage(t, mustLoad(t, providedPassword(t, text, allowed))))
	}
}

func TestOnlySettingsInUseNeedValues(t *testing.T) {
	t.Setenv("PROTOCOL", "PLAINTEXT")
	t.Setenv("BROKERS", "a:1,b:2")
	settings := mustLoad(t, configFlag(t, providers, "security.protocol=${env:PROTOCOL}", "bootstrap.servers=${env:BROKERS}",
		"ssl.key.password=${env:UNSET}", "client.id=${env:UNSET}"))
	require.Equal(t, Settings{Servers: []string{"a:1", "b:2"}}, settings)
}

func TestProvidedValuesRotate(t *testing.T) {
	values, whole := file(t, "password=old"), file(t, "old")
	settings := mustLoad(t, providedPassword(t, "${file:"+values+":password} ${dir:"+filepath.Dir(whole)+":file}"))
	for _, step := range []struct{ path, content, want string }{
		{values, "", "old old"}, {values, "passw", "old old"}, {values, "password=new", "new old"}, {whole, "", "new old"}, {whole, "new", "new new"},
	} {
		rewrite(t, step.path, step.content)
		require.Equal(t, "\x00u\x00"+step.want, firstMessage(t, settings))
	}
}

func TestRefusedPlaceholders(t *testing.T) {
	t.Setenv("PASSWORD", secret)
	values := file(t, "password="+secret)
	for _, c := range []struct{ text, line, want string }{
		{"${env:PASSWORD}", "config.providers=", "config.providers does not list env"},
		{"${file:" + file(t, `password="`+secret+`"`) + ":password}", "", "a provided value breaks the line"},
		{"${env:UNSET}", "", `sasl.jaas.config: "${env:UNSET}": the variable is not set`},
		{"${env:PASSWORD}", "config.providers.env.param.allowlist.pattern=PASS", "does not match param.allowlist.pattern"},
		{"${env:PASSWORD}", "config.providers.env.param.allowlist.pattern=(?!A).*", "no lookahead"},
		{"${env:PASSWORD}", "config.providers.env.class=", "config.providers.env.class is not set"},
		{"${env:PASSWORD}", "config.providers.env.class=com.example.Vault", "the provider com.example.Vault is not supported"},
		{"${file:" + values + ":other}", "", "the file has no such key"},
		{"${file:/absent:password}", "", "open /absent"},
		{"${file:" + values + "}", "", "write it as ${file:path:key}"},
		{"${file:/etc/.." + values + ":password}", "config.providers.file.param.allowed.paths=/etc", "not under config.providers.file.param.allowed.paths"},
		{"${dir:/tmp:a/b}", "", "write it as ${dir:directory:file}"},
	} {
		requireRefused(t, c.want, providedPassword(t, c.text, c.line))
	}
}
