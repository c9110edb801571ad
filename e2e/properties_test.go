//go:build e2e

package e2e

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"math/big"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"kafka_txn_exporter/internal/exportertest"
)

const providers = `config.providers=file,dir,env
config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider
config.providers.dir.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider
config.providers.env.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider
`

// testProviders has each provider give a part of the login, and then rotates the password under short sessions.
func (k *securedKafka) testProviders(t *testing.T) {
	k.setSCRAMPassword(t, "provided", kadm.ScramSha512, "old-hunter2-é")
	secrets, user := secretFile(t, "password=old-hunter2-é\n"), secretFile(t, "provided")
	t.Setenv("STORE_PASSWORD", storePassword)
	exporter := k.requireBothConnect(t, "BRIEF", providers+strings.ReplaceAll(k.trust("trust.p12")+k.own("client.p12"), storePassword, "${env:STORE_PASSWORD}")+
		saslLogin("SCRAM-SHA-512", "scram.ScramLoginModule", `username="${dir:`+filepath.Dir(user)+`:secret}" password="${file:`+secrets+`:password}"`))

	k.setSCRAMPassword(t, "provided", kadm.ScramSha512, "new-hunter2")
	exporter.Until(20*time.Second, func(page exportertest.Page) bool { return page.Value("up") == 0 })
	replaceFile(t, secrets, "password=new-hunter2\n")
	exporter.Until(20*time.Second, func(page exportertest.Page) bool { return allOnes(page, "collector_success") })
	requireFullScrape(t, exporter)
}

func (k *securedKafka) testStrimzi(t *testing.T) {
	k.requireBothConnect(t, "SASL", k.trust("trust.jks")+
		"sasl.login.callback.handler.class=io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler\n"+
		saslLogin("OAUTHBEARER", "oauthbearer.OAuthBearerLoginModule", `oauth.client.id="exporter" oauth.client.secret="`+loginPassword+
			`" oauth.token.endpoint.uri="`+k.idp.tokenURL(time.Hour)+`" oauth.username.claim="sub" oauth.connect.timeout.seconds="20"`))
}

// oddRoot has a negative serial number, as one of Java's own roots had.
func oddRoot(t *testing.T) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	root := &x509.Certificate{SerialNumber: big.NewInt(0x7f7f7f7f), Subject: pkix.Name{CommonName: "odd"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, root, root, key.Public(), key)
	require.NoError(t, err)
	der = bytes.Replace(der, []byte{0x7f, 0x7f, 0x7f, 0x7f}, []byte{0x80, 0x7f, 0x7f, 0x7f}, 1)
	_, err = x509.ParseCertificate(der)
	require.ErrorContains(t, err, "negative serial number")
	return secretFile(t, string(der))
}

func (k *securedKafka) testStores(t *testing.T) {
	s, odd := k.stores, oddRoot(t)
	// This is how a JDK's cacerts is saved, and why people set changeit on a store that has no password.
	const unprotected = " -J-Dkeystore.pkcs12.certProtectionAlgorithm=NONE -J-Dkeystore.pkcs12.macAlgorithm=NONE"
	s.keytool(t, "-importcert -keystore open.p12 -alias ca -file ca.pem"+unprotected)
	for _, name := range []string{"jks", "p12"} {
		replaceFile(t, s.path("odd."+name), readFile(t, s.path("trust."+name)))
		s.keytool(t, "-importcert -keystore odd."+name+" -alias odd -file "+odd)
	}
	s.keytool(t, "-importkeystore -srckeystore client.p12 -srcstorepass "+storePassword+
		" -destkeystore foreign.jks -deststoretype JKS -srcalias client -deststorepass hunter2-é€ -destkeypass hunter2-ключ")
	cert, key := s.issuePEM(t, time.Now().Add(time.Hour))
	encrypted := func(scheme string) string {
		cmd := exec.Command("openssl", strings.Fields("pkcs8 -topk8 -provider legacy -provider default -passout pass:"+keyPassword+" "+scheme)...)
		cmd.Stdin = strings.NewReader(key)
		out, err := cmd.Output()
		require.NoError(t, err, "openssl %s", scheme)
		return "ssl.keystore.type=PEM\nssl.keystore.location=" + secretFile(t, string(out)+cert) + "\nssl.key.password=" + keyPassword + "\n"
	}

	// Each run of Kafka's tool takes a trust store and a key store.
	for name, properties := range map[string]string{
		"PKCS12 with no password, and a PEM key under PBES1": strings.Replace(k.trust("open.p12"), storePassword, "changeit", 1) + encrypted("-v1 PBE-SHA1-3DES"),
		"an odd root in JKS, and JKS with passwords that are not ASCII": k.trust("odd.jks") + "ssl.keystore.location=" + s.path("foreign.jks") +
			"\nssl.keystore.password=hunter2-\\u00e9\\u20ac\nssl.key.password=hunter2-\\u043a\\u043b\\u044e\\u0447\n",
		"an odd root in PKCS12, and tuning of the JVM": k.trust("odd.p12") + encrypted("-v1 PBE-MD5-DES") +
			"ssl.provider=SunJSSE\nssl.secure.random.implementation=SHA1PRNG\nssl.keymanager.algorithm=NewSunX509\nssl.trustmanager.algorithm=SunPKIX\n",
	} {
		t.Run(name, func(t *testing.T) { k.requireBothConnect(t, "MTLS", "security.protocol=SSL\n"+properties) })
	}
	for _, scheme := range []string{"-v1 PBE-SHA1-DES", "-v1 PBE-SHA1-RC2-128", "-v1 PBE-SHA1-RC2-40", "-v2 des3", "-v2 aes128 -v2prf hmacWithSHA1", "-scrypt"} {
		t.Run(scheme, func(t *testing.T) {
			path := k.clientFile(t, "MTLS", "security.protocol=SSL\n"+k.trust("trust.jks")+encrypted(scheme))
			requireFullScrape(t, exportertest.Start(t, "--kafka.command-config="+path))
		})
	}
}
