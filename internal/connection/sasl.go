package connection

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

const (
	plainName    = "PLAIN"
	scram256Name = "SCRAM-SHA-256"
	scram512Name = "SCRAM-SHA-512"
	oauthName    = "OAUTHBEARER"
	gssapiName   = "GSSAPI"
	iamName      = "AWS_MSK_IAM"
	iamOAuthName = "AWSIAM" // kafka_exporter's name for an IAM signature sent as an OAUTHBEARER token

	mechanismChoices = "PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER, GSSAPI, AWS_MSK_IAM or AWSIAM"
)

// mechanismNames is keyed by the spellings of Kafka and kafka_exporter, in upper case and without - or _.
var mechanismNames = map[string]string{
	"PLAIN":       plainName,
	"SCRAMSHA256": scram256Name,
	"SHA256":      scram256Name,
	"SCRAMSHA512": scram512Name,
	"SHA512":      scram512Name,
	"OAUTHBEARER": oauthName,
	"GSSAPI":      gssapiName,
	"KERBEROS":    gssapiName,
	"AWSMSKIAM":   iamName,
	"AWSIAM":      iamOAuthName,
}

// login gathers the places that credentials come from. Flags win, then the environment, then the file.
type login struct {
	flags   saslFlags
	props   properties
	options properties // of the JAAS line
	files   files
	warn    func(string)

	oneOfSeveral bool
}

func (l login) mechanism(servers []string) (sasl.Mechanism, error) {
	name, err := chooseMechanism(l.flags, l.props)
	if err != nil {
		return nil, err
	}
	if line := l.props["sasl.jaas.config"]; line != "" {
		if l.options, err = loginOptions(line); err != nil {
			return nil, fmt.Errorf("sasl.jaas.config: %w", err)
		}
	}
	switch name {
	case iamName, iamOAuthName:
		return l.iam(name, servers)
	case oauthName:
		return l.oauth()
	case gssapiName:
		return l.kerberos()
	}
	username, password, err := l.credentials(name, "username", l.options["username"], "password", l.options["password"])
	switch {
	case err != nil:
		return nil, err
	case isSCRAM(name):
		return scramMechanism{scramVariants[name](scram.Auth{User: username, Pass: password})}, nil
	}
	return plain.Mechanism{Username: username, Password: password}, nil
}

func chooseMechanism(flags saslFlags, props properties) (string, error) {
	source, spelling := "--sasl.mechanism", flags.mechanism
	if spelling == "" {
		source, spelling = "sasl.mechanism", props["sasl.mechanism"]
	}
	if spelling == "" {
		return defaultMechanism(flags, props)
	}
	name, known := mechanismNames[strings.NewReplacer("-", "", "_", "").Replace(strings.ToUpper(spelling))]
	switch {
	case !known:
		return "", fmt.Errorf("%s is %q: use %s", source, firstWord(spelling), mechanismChoices)
	case name == oauthName && strings.EqualFold(props[loginHandlerKey], mskIAMHandler):
		return iamOAuthName, nil
	}
	return name, nil
}

// defaultMechanism is Kafka's for a file that sets up Kerberos, and kafka_exporter's for flags.
func defaultMechanism(flags saslFlags, props properties) (string, error) {
	switch jaas := props["sasl.jaas.config"]; {
	case strings.Contains(jaas, kerberosModule), jaas == "" && props[serviceNameKey] != "":
		return gssapiName, nil
	case jaas != "":
		return "", errors.New("sasl.mechanism is not set, and Kafka's default, GSSAPI, does not fit the login module in sasl.jaas.config")
	}
	// PLAIN would hand the brokers a password that was meant for a KDC or a token endpoint.
	if foreign := flags.foreignTo(plainName); len(foreign) > 0 {
		return "", fmt.Errorf("%s needs --sasl.mechanism=%s", foreign[0].name, foreign[0].mechanisms[0])
	}
	return plainName, nil
}

var (
	loginModules = []string{
		"org.apache.kafka.common.security.plain.PlainLoginModule",
		"org.apache.kafka.common.security.scram.ScramLoginModule",
		kafkaOAuth + "OAuthBearerLoginModule",
		mskIAM + "IAMLoginModule",
		kerberosModule,
	}
	// Options that change who logs in, or how. Other unknown ones are ignored, as in Kafka,
	// and never quoted: they may be stray parts of a password.
	unsupportedOption = regexp.MustCompile(
		`^(tokenauth|unsecuredLogin[A-Za-z]+(_sub)?|awsRole(AccessKeyId|SecretAccessKey|SessionToken))$`)
)

func loginOptions(line string) (properties, error) {
	entry, err := parseJAAS(line)
	switch {
	case err != nil:
		return nil, err
	case !slices.Contains(loginModules, entry.module):
		return nil, fmt.Errorf("the login module is not supported: use %s", strings.Join(loginModules, " or "))
	}
	for _, option := range entry.options.setKeys() {
		if unsupportedOption.MatchString(option) && entry.options[option] != "false" {
			return nil, fmt.Errorf("the option %s is not supported", option)
		}
	}
	return entry.options, nil
}

// username lays the flag and the environment over a name from the file.
func (l login) username(inFile string) string {
	return cmp.Or(l.flags.username, strings.TrimSpace(os.Getenv(usernameEnv)), inFile)
}

// password lays the flags and the environment over a secret from the file.
func (l login) password(inFile string) (string, error) {
	switch {
	case l.flags.passwordFile == "":
		return cmp.Or(l.flags.password, strings.TrimRight(os.Getenv(passwordEnv), "\r\n"), inFile), nil
	case l.flags.password != "":
		return "", errors.New("give --sasl.password-file or --sasl.password, not both")
	}
	secret, err := l.files.readSecret(l.flags.passwordFile)
	if err != nil {
		return "", fmt.Errorf("--sasl.password-file: %w", err)
	}
	return secret, nil
}

// credentials insists on both an id and a secret. Its errors name the JAAS options that can give them.
func (l login) credentials(mechanism, idOption, id, secretOption, secret string) (string, string, error) {
	id = l.username(id)
	secret, err := l.password(secret)
	switch {
	case err != nil:
		return "", "", err
	case id == "":
		return "", "", fmt.Errorf("%s needs --sasl.username, or %s in sasl.jaas.config", mechanism, idOption)
	case secret == "" && l.oneOfSeveral:
		return "", "", fmt.Errorf("%s needs --sasl.password-file, or %s in sasl.jaas.config", mechanism, secretOption)
	case secret == "":
		return "", "", fmt.Errorf("%s needs --sasl.password-file, %s, or %s in sasl.jaas.config", mechanism, passwordEnv, secretOption)
	}
	return id, secret, nil
}
