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
)

const (
	plainName    = "PLAIN"
	scram256Name = "SCRAM-SHA-256"
	scram512Name = "SCRAM-SHA-512"
	oauthName    = "OAUTHBEARER"
	iamName      = "AWS_MSK_IAM"
	iamOAuthName = "AWSIAM" // kafka_exporter's name for an IAM signature sent as an OAUTHBEARER token

	mechanismChoices = "PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER, AWS_MSK_IAM or AWSIAM"
)

// mechanismNames is keyed by the spellings of Kafka and kafka_exporter, in upper case and without - or _.
var mechanismNames = map[string]string{
	"PLAIN":       plainName,
	"SCRAMSHA256": scram256Name,
	"SHA256":      scram256Name,
	"SCRAMSHA512": scram512Name,
	"SHA512":      scram512Name,
	"OAUTHBEARER": oauthName,
	"AWSMSKIAM":   iamName,
	"AWSIAM":      iamOAuthName,
}

var errKerberos = errors.New("GSSAPI (Kerberos) is not supported: use a listener with mutual TLS, SCRAM, PLAIN or OAUTHBEARER")

// login gathers the places that credentials come from. Flags win, then the environment, then the file.
type login struct {
	flags   saslFlags
	props   properties
	options properties // of the JAAS line
	files   files
}

func newMechanism(flags saslFlags, props properties, servers []string, fs files) (sasl.Mechanism, error) {
	name, err := chooseMechanism(flags, props)
	if err != nil {
		return nil, err
	}
	isIAM := name == iamName || name == iamOAuthName
	if name != oauthName && flags.tokenURL+flags.tokenFile+flags.scope != "" {
		return nil, errors.New("the --sasl.oauthbearer flags need --sasl.mechanism=OAUTHBEARER")
	}
	if !isIAM && flags.awsRegion != "" {
		return nil, errors.New("--sasl.aws-region needs --sasl.mechanism=AWS_MSK_IAM or AWSIAM")
	}
	l := login{flags: flags, props: props, files: fs}
	if line := props["sasl.jaas.config"]; line != "" {
		l.options, err = loginOptions(line)
		if overridden := flags.mechanism != "" && errors.Is(err, errKerberos); err != nil && !overridden {
			return nil, fmt.Errorf("sasl.jaas.config: %w", err)
		}
	}
	switch {
	case isIAM:
		return l.iam(name, servers)
	case name == oauthName:
		return l.oauth()
	}
	username, password, err := l.credentials(name, "username", l.options["username"], "password", l.options["password"])
	switch {
	case err != nil:
		return nil, err
	case isSCRAM(name):
		return newSCRAM(name, username, password)
	}
	return plain.Mechanism{Username: username, Password: password}, nil
}

func chooseMechanism(flags saslFlags, props properties) (string, error) {
	source, spelling := "--sasl.mechanism", flags.mechanism
	if spelling == "" {
		source, spelling = "sasl.mechanism", props["sasl.mechanism"]
	}
	switch {
	case spelling == "" && props["sasl.jaas.config"] != "":
		return "", fmt.Errorf("sasl.mechanism is not set, and Kafka's default %w", errKerberos)
	case spelling == "":
		return plainName, nil
	case strings.EqualFold(spelling, "GSSAPI"), strings.EqualFold(spelling, "Kerberos"):
		return "", fmt.Errorf("%s: %w", source, errKerberos)
	}
	name, known := mechanismNames[strings.NewReplacer("-", "", "_", "").Replace(strings.ToUpper(spelling))]
	switch {
	case !known:
		return "", fmt.Errorf("%s is %q: use %s", source, firstWord(spelling), mechanismChoices)
	case name == oauthName && strings.EqualFold(props["sasl.login.callback.handler.class"], mskIAMHandler):
		return iamOAuthName, nil
	}
	return name, nil
}

var (
	loginModules = []string{
		"org.apache.kafka.common.security.plain.PlainLoginModule",
		"org.apache.kafka.common.security.scram.ScramLoginModule",
		kafkaOAuth + "OAuthBearerLoginModule",
		mskIAM + "IAMLoginModule",
	}
	// Options that change who logs in, or how. Other unknown ones are ignored, as in Kafka,
	// and never quoted: they may be stray parts of a password.
	unsupportedOption = regexp.MustCompile(
		`^(tokenauth|unsecuredLogin[A-Za-z]+(_sub)?|oauth\.[a-z.]+|awsRole(AccessKeyId|SecretAccessKey|SessionToken))$`)
)

func loginOptions(line string) (properties, error) {
	entry, err := parseJAAS(line)
	switch {
	case err != nil:
		return nil, err
	case strings.HasSuffix(entry.module, ".Krb5LoginModule"):
		return nil, errKerberos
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

// credentials lays the flags and the environment over an id and a secret from the file.
func (l login) credentials(mechanism, idOption, id, secretOption, secret string) (string, string, error) {
	id = cmp.Or(l.flags.username, id)
	secret = cmp.Or(l.flags.password, strings.TrimRight(os.Getenv(passwordEnv), "\r\n"), secret)
	if l.flags.passwordFile != "" {
		if l.flags.password != "" {
			return "", "", errors.New("give --sasl.password-file or --sasl.password, not both")
		}
		var err error
		if secret, err = l.files.readSecret(l.flags.passwordFile); err != nil {
			return "", "", fmt.Errorf("--sasl.password-file: %w", err)
		}
	}
	switch {
	case id == "":
		return "", "", fmt.Errorf("%s needs --sasl.username, or %s in sasl.jaas.config", mechanism, idOption)
	case secret == "":
		return "", "", fmt.Errorf("%s needs --sasl.password-file, %s, or %s in sasl.jaas.config", mechanism, passwordEnv, secretOption)
	}
	return id, secret, nil
}
