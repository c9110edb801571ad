package connection

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPropertiesAsPeopleSaveThem(t *testing.T) {
	const password = "p${HOME}$ {a}=b;#c/!"
	clean := plainHead + plainJAAS + `username="u" password="` + password + `";` + "\n"
	continued := strings.NewReplacer("required ", "required \\\n    ", `"u" `, "\"u\" \\\n\t").Replace(clean)
	for name, text := range map[string]string{
		"clean":                   clean,
		"no last newline":         strings.TrimSpace(clean),
		"BOM":                     "\ufeff" + clean,
		"single quotes":           strings.ReplaceAll(clean, `"`, "'"),
		"continued":               continued,
		"continued, CRLF":         strings.ReplaceAll(continued, "\n", "\r\n"),
		"continued, CR":           strings.ReplaceAll(continued, "\n", "\r"),
		"trailing spaces":         strings.ReplaceAll(continued, "\n", " \t\r\n"),
		"backslash at the end":    strings.TrimSpace(clean) + ` \`,
		"other separators":        strings.NewReplacer("protocol=", "protocol : ", "mechanism=", "mechanism ").Replace(clean),
		"comments and other keys": "# a \\\n! b\nacks=all\nclient.id=${x\nsasl.login.refresh.buffer.seconds=1\nsasl.login.class=\n" + clean,
		"the last value wins":     "sasl.mechanism=GSSAPI\n" + clean,
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, "\x00u\x00"+password, firstMessage(t, mustLoad(t, configFlag(t, text))))
		})
	}
}

func TestPropertiesAreLatin1AsInKafka(t *testing.T) {
	settings := mustLoad(t, configFlag(t, plainHead, plainJAAS+"username=\"\xe9\" password=\"\\u20ac\\\\\\\\\";"))
	require.Equal(t, "\x00é\x00€\\", firstMessage(t, settings))
}

func TestRefusedProperties(t *testing.T) {
	const ssl = "security.protocol=SSL\n"
	for text, want := range map[string]string{
		"\xff\xfea\x00":                        "binary or UTF-16",
		"# nothing":                            "has no settings",
		"a=b\n=" + secret:                      "near line 2",
		`ssl.key.password=\u` + secret:         "near line 1",
		"security.protocol=TLS":                `security.protocol is "TLS"`,
		"security.protocol=SSL\\\np=" + secret: `security.protocol is "SSLp..."`,
		"Security.Protocol=SSL":                "Security.Protocol is not supported",
		"ssl.truststore.location=t":            "ssl.truststore.location has no effect until security.protocol is set",
		plainJAAS + ";":                        "sasl.jaas.config has no effect until security.protocol is set",

		ssl + "ssl.engine.factory.class=x":      "ssl.engine.factory.class=x is not supported",
		ssl + "ssl.ca.location=ca.pem":          "ssl.ca.location is librdkafka's",
		ssl + "ssl.keystore.type=PKCS11":        "ssl.keystore.type=PKCS11 is not supported",
		ssl + "ssl.enabled.protocols=TLSv1.1":   "must allow TLSv1.2 or TLSv1.3",
		ssl + "ssl.cipher.suites=SSL_RSA_NULL":  "ssl.cipher.suites names no suite",
		ssl + "ssl.keystore.password=" + secret: "ssl.keystore.location is not",
		ssl + "ssl.keystore.key=" + secret:      "must be given together",
		ssl + "ssl.truststore.location=absent":  "ssl.truststore.location absent: open absent",

		"security.protocol=SASL_SSL\n" + plainJAAS + ";":              "sasl.mechanism is not set",
		plainHead + "sasl.password=" + secret:                         "sasl.password is librdkafka's",
		plainHead + "sasl.login.callback.handler.class=com.example.H": "sasl.login.callback.handler.class=com.example.H is not supported",
		plainHead + "sasl.jaas.config=" + secret + " required;":       "the login module is not supported",
		plainHead + plainJAAS + "tokenauth=true;":                     "option tokenauth is not supported",
		plainHead + plainJAAS + "\npassword=" + secret + ";":          "the closing ; is missing",
	} {
		t.Run(want, func(t *testing.T) { requireRefused(t, want, configFlag(t, text)) })
	}
}
