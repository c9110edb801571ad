package connection

import (
	"fmt"
	"slices"
	"strings"
)

const (
	loginHandlerKey = "sasl.login.callback.handler.class"

	kafkaOAuth    = "org.apache.kafka.common.security.oauthbearer."
	kafkaSSL      = "org.apache.kafka.common.security.ssl."
	mskIAM        = "software.amazon.msk.auth.iam."
	mskIAMHandler = mskIAM + "IAMOAuthBearerLoginCallbackHandler"
)

// supportedKeys are the security settings that are honoured, with the values allowed where not all are.
var supportedKeys = map[string][]string{
	"security.protocol": nil,

	"ssl.truststore.location":               nil,
	"ssl.truststore.password":               nil,
	"ssl.truststore.certificates":           nil,
	"ssl.truststore.type":                   {"JKS", "PKCS12", "PEM"},
	"ssl.keystore.location":                 nil,
	"ssl.keystore.password":                 nil,
	"ssl.keystore.key":                      nil,
	"ssl.keystore.certificate.chain":        nil,
	"ssl.keystore.type":                     {"JKS", "PKCS12", "PEM"},
	"ssl.key.password":                      nil,
	"ssl.endpoint.identification.algorithm": {"https"},
	"ssl.protocol":                          {"TLS", "SSL", "Default", "TLSv1.2", "TLSv1.3"},
	"ssl.enabled.protocols":                 nil,
	"ssl.cipher.suites":                     nil,
	"ssl.engine.factory.class":              {kafkaSSL + "DefaultSslEngineFactory", kafkaSSL + "CommonNameLoggingSslEngineFactory"},

	"sasl.mechanism":   nil,
	"sasl.jaas.config": nil,
	serviceNameKey:     nil,
	loginHandlerKey: {
		kafkaOAuth + "OAuthBearerLoginCallbackHandler", kafkaOAuth + "secured.OAuthBearerLoginCallbackHandler", mskIAMHandler, strimziHandler,
	},
	"sasl.client.callback.handler.class": {mskIAM + "IAMClientCallbackHandler", mskIAMHandler},
	"sasl.oauthbearer.jwt.retriever.class": {
		kafkaOAuth + "DefaultJwtRetriever", kafkaOAuth + "ClientCredentialsJwtRetriever", kafkaOAuth + "FileJwtRetriever",
	},
	"sasl.oauthbearer.token.endpoint.url":               nil,
	"sasl.oauthbearer.client.credentials.client.id":     nil,
	"sasl.oauthbearer.client.credentials.client.secret": nil,
	"sasl.oauthbearer.scope":                            nil,
	"sasl.oauthbearer.header.urlencode":                 {"true", "false"},
}

// harmlessPrefixes begin the settings that only tune the JVM's TLS or timing, or that only a broker reads.
var harmlessPrefixes = []string{
	"ssl.provider", "ssl.secure.random.implementation", "ssl.keymanager.algorithm", "ssl.trustmanager.algorithm", "security.providers",
	"ssl.principal.mapping.rules", "ssl.allow.dn.changes", "ssl.allow.san.changes", "sasl.server.", "sasl.mechanism.controller.protocol",
	"sasl.login.refresh.", "sasl.login.retry.", "sasl.login.connect.timeout.ms", "sasl.login.read.timeout.ms",
	"sasl.oauthbearer.jwks.", "sasl.oauthbearer.expected.", "sasl.oauthbearer.clock.skew.seconds",
	"sasl.oauthbearer.scope.claim.name", "sasl.oauthbearer.sub.claim.name",
	"sasl.kerberos.kinit.cmd", "sasl.kerberos.ticket.renew.", "sasl.kerberos.min.time.before.relogin", "sasl.kerberos.principal.to.local.rules",
	"sasl.enabled.mechanisms", "sasl.mechanism.inter.broker.protocol", "security.inter.broker.protocol", "ssl.client.auth",
}

// librdkafkaKeys give away the file that vendors hand out for kcat, Python, Go and .NET.
var librdkafkaKeys = []string{
	"sasl.mechanisms", "sasl.username", "sasl.password", "sasl.kerberos.keytab", "sasl.kerberos.principal", "sasl.oauthbearer.client.id",
	"ssl.ca.location", "ssl.ca.pem", "ssl.certificate.location", "ssl.certificate.pem", "ssl.key.location", "ssl.key.pem",
}

// refuseUnsupported names the first security setting that applies to proto and cannot be honoured.
func refuseUnsupported(props properties, proto protocol) error {
	for _, key := range props.setKeys() {
		applies := proto.reads(key) || strings.HasPrefix(strings.ToLower(key), "security.")
		if !applies || slices.ContainsFunc(harmlessPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			continue
		}
		allowed, supported := supportedKeys[key]
		if slices.Contains(librdkafkaKeys, key) {
			return fmt.Errorf("the setting %s is librdkafka's: use the file for a Java client, or the --tls and --sasl flags", key)
		}
		if !supported {
			return fmt.Errorf("the setting %s is not supported", key)
		}
		if allowed != nil && !slices.ContainsFunc(allowed, func(value string) bool { return strings.EqualFold(value, props[key]) }) {
			return fmt.Errorf("%s=%s is not supported: use %s", key, firstWord(props[key]), strings.Join(allowed, " or "))
		}
	}
	return nil
}
