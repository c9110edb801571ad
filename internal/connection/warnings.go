package connection

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-kit/log/level"
)

func (f *Flags) warn(msg string) { _ = level.Warn(f.Logger).Log("msg", msg) }

func (f *Flags) warnIf(condition bool, msg string) {
	if condition {
		f.warn(msg)
	}
}

func (f *Flags) warnOfRisks(settings Settings) {
	f.warnIf(f.sasl.password != "" && !f.OneOfSeveral,
		"--sasl.password shows in the process list: use --sasl.password-file or "+passwordEnv)
	f.warnIf(settings.TLS != nil && f.tls.skipVerify,
		"--tls.insecure-skip-tls-verify accepts any server as a broker: use --tls.ca-file")
	f.warnIf(settings.TLS == nil && settings.SASL != nil && !isSCRAM(settings.SASL.Name()) && settings.SASL.Name() != gssapiName,
		"credentials go to the brokers unencrypted, because TLS is off")
}

func (f *Flags) warnOfUnused(props properties, proto protocol) {
	f.warnIf(!proto.tls && props.firstSet("ssl.") != "", "the ssl.* settings in "+f.commandConfig+" are unused, because TLS is off")
	f.warnIf(!proto.sasl && props.firstSet("sasl.") != "", "the sasl.* settings in "+f.commandConfig+" are unused, because SASL is off")
	f.warnIf(!proto.tls && f.tls != tlsFlags{}, "the other --tls flags are ignored, because --tls.enabled is false")
	f.warnIf(!proto.sasl && f.sasl != saslFlags{}, "the other --sasl flags are ignored, because --sasl.enabled is false")
	f.warnIf(!f.handshake, "--sasl.handshake is ignored: every SASL login begins with the handshake")
	f.warnIf(f.disableFAST, "--sasl.disable-PA-FX-FAST is ignored: the exporter never asks a KDC for FAST")
	if mechanism, err := chooseMechanism(f.sasl, props); proto.sasl && err == nil {
		for _, flag := range f.sasl.foreignTo(mechanism) {
			f.warn(flag.name + " is ignored, because the mechanism is " + mechanism)
		}
	}
}

// warnOfUTF8 gives the cause of a wrong password or a missing file, where an editor shows them right.
func (f *Flags) warnOfUTF8(text []byte) {
	for i, line := range lineEnd.Split(strings.TrimPrefix(string(text), byteOrderMark), -1) {
		line = strings.TrimSpace(line)
		if utf8.ValidString(line) && utf8.RuneCountInString(line) < len(line) && line[0] != '#' && line[0] != '!' {
			f.warn(fmt.Sprintf(`%s, line %d, has UTF-8 text, which is read as ISO 8859-1, as in Kafka: write each such character as \uXXXX`, f.commandConfig, i+1))
			return
		}
	}
}

// mechanismFlag is a flag that only some mechanisms read.
type mechanismFlag struct {
	name, value string
	mechanisms  []string
}

// foreignTo returns the flags that are given, and that only other mechanisms read.
func (s saslFlags) foreignTo(mechanism string) []mechanismFlag {
	oauth, kerberos := []string{oauthName}, []string{gssapiName}
	return slices.DeleteFunc([]mechanismFlag{
		{"--sasl.oauthbearer-token-url", s.tokenURL, oauth},
		{"--sasl.oauthbearer-token-file", s.tokenFile, oauth},
		{"--sasl.oauthbearer-scope", s.scope, oauth},
		{"--sasl.oauthbearer-scopes", s.scopeList, oauth},
		{"--sasl.aws-region", s.awsRegion, []string{iamName, iamOAuthName}},
		{"--sasl.keytab-path", s.kerberos.keytab, kerberos},
		{"--sasl.kerberos-config-path", s.kerberos.config, kerberos},
		{"--sasl.kerberos-auth-type", s.kerberos.authType, kerberos},
		{"--sasl.service-name", s.kerberos.service, kerberos},
		{"--sasl.realm", s.kerberos.realm, kerberos},
	}, func(flag mechanismFlag) bool { return flag.value == "" || slices.Contains(flag.mechanisms, mechanism) })
}
