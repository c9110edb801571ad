package connection

import (
	"os"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-kit/log"
)

// The variables that kafka_exporter reads.
const (
	usernameEnv  = "SASL_USER_NAME"
	tokenFileEnv = "SASL_OAUTHBEARER_TOKEN_FILE"
	passwordEnv  = "SASL_USER_PASSWORD"
	tokenURLEnv  = "SASL_OAUTHBEARER_TOKEN_URL"
)

// Flags are the connection flags.
type Flags struct {
	// Logger is told of risky settings and of files that fail to reload.
	// It writes to standard error unless it is replaced before Load.
	Logger log.Logger
	// OneOfSeveral means that the flags stand for an entry of the clusters file. It has no default server,
	// which would put another cluster under its name, and takes no login from a variable that all would read.
	OneOfSeveral bool

	servers                 []string
	commandConfig           string
	tlsEnabled, saslEnabled toggle
	tls                     tlsFlags
	sasl                    saslFlags
	handshake, disableFAST  bool
}

// toggle is a boolean flag that overrides the properties file only when it is given.
type toggle struct{ on, given bool }

type tlsFlags struct {
	serverName, caFile, certFile, keyFile string
	skipVerify                            bool
}

type saslFlags struct {
	mechanism, username, password, passwordFile string
	tokenURL, tokenFile, scope, scopeList       string
	awsRegion                                   string
	kerberos                                    kerberosFlags
}

type kerberosFlags struct{ keytab, config, service, realm, authType string }

// AddFlags declares the connection flags, in kafka_exporter's spelling where it has one.
func AddFlags(app *kingpin.Application) *Flags {
	f := &Flags{Logger: log.NewLogfmtLogger(os.Stderr)}
	text := func(target *string, name, placeholder, help string) {
		app.Flag(name, help).PlaceHolder(placeholder).StringVar(target)
	}
	app.Flag("kafka.server", "Broker to start from. Repeatable or comma-separated. Default: bootstrap.servers in --kafka.command-config, or "+defaultServer+".").
		PlaceHolder("HOST:PORT").StringsVar(&f.servers)
	text(&f.commandConfig, "kafka.command-config", "FILE", "The client.properties that Kafka's own tools take. Flags override it.")

	app.Flag("tls.enabled", "Connect to Kafka over TLS. Any other --tls flag implies it.").
		IsSetByUser(&f.tlsEnabled.given).BoolVar(&f.tlsEnabled.on)
	text(&f.tls.caFile, "tls.ca-file", "FILE", "PEM certificates to trust in place of the system's.")
	text(&f.tls.certFile, "tls.cert-file", "FILE", "PEM client certificate, for mutual TLS.")
	text(&f.tls.keyFile, "tls.key-file", "FILE", "PEM key of the client certificate.")
	text(&f.tls.serverName, "tls.server-name", "NAME", "Name to expect in every broker's certificate. Default: the broker's host.")
	app.Flag("tls.insecure-skip-tls-verify", "Accept any certificate from the brokers. Unsafe.").BoolVar(&f.tls.skipVerify)

	app.Flag("sasl.enabled", "Log in to Kafka with SASL. Any other --sasl flag implies it.").
		IsSetByUser(&f.saslEnabled.given).BoolVar(&f.saslEnabled.on)
	text(&f.sasl.mechanism, "sasl.mechanism", "NAME", "One of "+mechanismChoices+", in any letter case. Default: PLAIN.")
	text(&f.sasl.username, "sasl.username", "NAME", "User name, Kerberos principal or OAuth client id. Or set "+usernameEnv+".")
	text(&f.sasl.passwordFile, "sasl.password-file", "FILE", "File with the password, or OAuth client secret. Or set "+passwordEnv+".")
	text(&f.sasl.password, "sasl.password", "PASSWORD", "Shows in the process list: prefer --sasl.password-file.")
	text(&f.sasl.tokenURL, "sasl.oauthbearer-token-url", "URL", "OAuth token endpoint, for client credentials. Or set "+tokenURLEnv+".")
	text(&f.sasl.scope, "sasl.oauthbearer-scope", "SCOPES", "Scopes to ask the token endpoint for, separated by spaces.")
	text(&f.sasl.tokenFile, "sasl.oauthbearer-token-file", "FILE", "File with an OAuth token that something else keeps fresh. Or set "+tokenFileEnv+".")
	text(&f.sasl.awsRegion, "sasl.aws-region", "REGION", "Region of the MSK cluster. Default: from the broker's name, or AWS_REGION.")

	kerberos := &f.sasl.kerberos
	text(&kerberos.keytab, "sasl.keytab-path", "FILE", "Kerberos keytab. Without one, the password is used, or else the ticket cache.")
	text(&kerberos.config, "sasl.kerberos-config-path", "FILE", "Kerberos configuration. Default: KRB5_CONFIG, or "+defaultKrb5Conf+".")
	text(&kerberos.service, "sasl.service-name", "NAME", "First part of the brokers' Kerberos principals. Default: "+defaultService+".")

	// These are for command lines that were written for kafka_exporter.
	hidden := func(name, help string) *kingpin.FlagClause { return app.Flag(name, help).Hidden() }
	hidden("sasl.realm", "Kerberos realm of a --sasl.username that has none.").StringVar(&kerberos.realm)
	hidden("sasl.kerberos-auth-type", keytabAuth+" or "+passwordAuth+".").StringVar(&kerberos.authType)
	hidden("sasl.oauthbearer-scopes", "Scopes, separated by commas.").StringVar(&f.sasl.scopeList)
	hidden("sasl.disable-PA-FX-FAST", "Ignored.").BoolVar(&f.disableFAST)
	hidden("sasl.handshake", "Ignored.").Default("true").BoolVar(&f.handshake)
	return f
}
