//go:build e2e

package e2e

import (
	"net"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/proctest"
)

func TestSecuredListeners(t *testing.T) {
	k := startSecuredKafka(t)
	t.Run("same properties as Kafka's tool", k.testProperties)
	t.Run("flags", k.testFlags)
	t.Run("rotation and short sessions", k.testRotation)
	t.Run("errors name their cause", k.testErrors)
	t.Run("stores", k.testStores)
	t.Run("config providers", k.testProviders)
	t.Run("Strimzi's handler", k.testStrimzi)
	t.Run("Kerberos", k.testKerberos)
	t.Run("Kerberos lockout", k.testLockout)
	t.Run("Kerberos tickets expire", k.testTicketsExpire)
	t.Run("Kerberos outages", k.testKerberosOutages)
}

// requireFullScrape fails unless the exporter saw everything, and showed no secret.
func requireFullScrape(t *testing.T, exporter *exportertest.Exporter) {
	t.Helper()
	page := exporter.Scrape()
	require.Equal(t, 1.0, page.Value("partition_gap_offsets", "topic", "orders"), page)
	require.Equal(t, 1.0, page.Value("open_transactions", "state", "Ongoing"), page)
	for _, collector := range page.Find("collector_success") {
		require.EqualValues(t, 1, collector.Value, "%s\n%s", collector, exporter.Output())
	}
	require.NotContains(t, page.Text+exporter.Output(), "hunter2")
}

func (k *securedKafka) trust(store string) string {
	return "ssl.truststore.location=" + k.stores.path(store) + "\nssl.truststore.password=" + storePassword + "\n"
}

func (k *securedKafka) own(store string) string {
	return "ssl.keystore.location=" + k.stores.path(store) + "\nssl.keystore.password=" + storePassword + " \n"
}

func saslLogin(mechanism, module, options string) string {
	return "security.protocol=SASL_SSL\nsasl.mechanism=" + mechanism + "\nsasl.jaas.config=" + securityClasses + module + " required \\\n  " + options + ";\n"
}

// clientFile saves properties for a listener, as Windows does.
func (k *securedKafka) clientFile(t *testing.T, listener, properties string) string {
	return secretFile(t, strings.ReplaceAll("bootstrap.servers="+k.addr(listener)+"\nacks=all\n"+properties, "\n", "\r\n"))
}

// requireBothConnect gives one file to kafka-transactions.sh and to an exporter.
func (k *securedKafka) requireBothConnect(t *testing.T, listener, properties string) *exportertest.Exporter {
	t.Helper()
	path := k.clientFile(t, listener, properties)
	out, err := k.Java(append(k.jvmFlags(), "org.apache.kafka.tools.TransactionsCommand",
		"--bootstrap-server", k.addr(listener), "--command-config", path, "list")...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "secured-app")
	exporter := exportertest.Start(t, "--kafka.command-config="+path, "--log.level=debug")
	requireFullScrape(t, exporter)
	return exporter
}

func (k *securedKafka) testProperties(t *testing.T) {
	trust, login := k.trust, saslLogin
	own := func(store string) string { return "security.protocol=SSL\n" + k.own(store) }
	scram := `username='exporter' password='` + loginPassword + `\u00b2'`
	tokenURL := k.idp.tokenURL(time.Hour)

	for _, c := range []struct{ name, listener, properties string }{
		{"TLS, JKS without its password", "TLS", "security.protocol=SSL\nssl.truststore.location=" + k.stores.path("trust.jks")},
		{"mutual TLS, JKS", "MTLS", trust("trust.jks") + own("client.jks") + "ssl.key.password=" + keyPassword},
		{"mutual TLS, PKCS12", "MTLS", trust("trust.p12") + own("client.p12")},
		{"PLAIN, PEM", "SASL", "ssl.truststore.type=PEM\nssl.truststore.location=" + k.stores.path("ca.pem") + "\n" +
			login("PLAIN", "plain.PlainLoginModule", `username="exporter" password="`+loginPassword+`"`)},
		{"SCRAM-SHA-256", "SASL", trust("trust.jks") + login("SCRAM-SHA-256", "scram.ScramLoginModule", scram)},
		{"SCRAM-SHA-512", "SASL", trust("trust.p12") + login("SCRAM-SHA-512", "scram.ScramLoginModule", scram)},
		{"OAUTHBEARER", "SASL", trust("trust.jks") + "sasl.oauthbearer.token.endpoint.url=" + tokenURL +
			"\nsasl.login.callback.handler.class=" + securityClasses + "oauthbearer.OAuthBearerLoginCallbackHandler\n" +
			login("OAUTHBEARER", "oauthbearer.OAuthBearerLoginModule", `clientId="exporter" clientSecret="`+loginPassword+`"`)},
	} {
		t.Run(c.name, func(t *testing.T) { k.requireBothConnect(t, c.listener, c.properties) })
	}
}

// flags connect to a listener over TLS.
func (k *securedKafka) flags(listener string, more ...string) []string {
	return append([]string{"--kafka.server=" + k.addr(listener), "--tls.ca-file=" + k.stores.path("ca.pem")}, more...)
}

func (k *securedKafka) testFlags(t *testing.T) {
	for mechanism, password := range map[string]string{"plain": loginPassword, "scram-sha256": scramPassword, "scram-sha512": scramPassword} {
		t.Setenv("SASL_USER_PASSWORD", password)
		requireFullScrape(t, exportertest.Start(t, k.flags("SASL",
			"--tls.enabled", "--sasl.enabled", "--sasl.mechanism="+mechanism, "--sasl.username=exporter")...))
	}
}

// testRotation scrapes until all the first credentials have expired. The broker ends
// every session after a second, so the exporters must have logged in with the new ones.
func (k *securedKafka) testRotation(t *testing.T) {
	k.setSCRAMPassword(t, "rotating", kadm.ScramSha512, "old-hunter2")
	binary := exportertest.Binary(t) // built before the clock starts
	expiry := time.Now().Add(10 * time.Second)
	oldCert, oldKey := k.stores.issuePEM(t, expiry)
	newCert, newKey := k.stores.issuePEM(t, expiry.Add(time.Hour))
	cert, key := secretFile(t, oldCert), secretFile(t, oldKey)
	password, token := secretFile(t, "old-hunter2\n"), secretFile(t, k.idp.token(expiry))

	var exporters []*exportertest.Exporter
	for _, login := range [][]string{
		{"--sasl.mechanism=scram-sha512", "--sasl.username=rotating", "--sasl.password-file=" + password},
		{"--sasl.mechanism=oauthbearer", "--sasl.oauthbearer-token-file=" + token},
		{"--sasl.mechanism=oauthbearer", "--sasl.oauthbearer-token-url=" + k.idp.tokenURL(3*time.Second),
			"--sasl.username=exporter", "--sasl.password-file=" + secretFile(t, loginPassword)},
	} {
		exporters = append(exporters, exportertest.Start(t, k.flags("BRIEF", append(login, "--tls.cert-file="+cert, "--tls.key-file="+key)...)...))
	}
	scrapeFor := func(period time.Duration) {
		for end := time.Now().Add(period); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
			for _, exporter := range exporters {
				requireFullScrape(t, exporter)
			}
		}
	}
	scrapeFor(sessionLimit)

	replaceFile(t, cert, newCert)
	replaceFile(t, password, "")
	replaceFile(t, token, "")
	scrapeFor(2 * sessionLimit)

	replaceFile(t, key, newKey)
	replaceFile(t, token, k.idp.token(expiry.Add(time.Hour)))
	replaceFile(t, password, "new-hunter2\n")
	k.setSCRAMPassword(t, "rotating", kadm.ScramSha512, "new-hunter2")
	// The broker learns of the password a moment after the controller accepts it.
	proctest.Eventually(t, 10*time.Second, func() error {
		return exec.Command(binary, k.flags("SASL", "check",
			"--sasl.mechanism=scram-sha512", "--sasl.username=rotating", "--sasl.password-file="+password)...).Run()
	})
	scrapeFor(max(time.Until(expiry), 0) + 3*sessionLimit)
	for _, exporter := range exporters {
		require.Contains(t, exporter.Output(), "no certificate matches the private key")
	}
}

func (k *securedKafka) testErrors(t *testing.T) {
	wrong := []string{"--sasl.username=exporter", "--sasl.password-file=" + secretFile(t, "wrong-hunter2")}
	login := func(more ...string) []string { return k.flags("SASL", slices.Concat(wrong, more)...) }
	for _, c := range []struct {
		name, want string
		args       []string
	}{
		{"plaintext to a TLS port", "expects TLS", []string{"--kafka.server=" + k.addr("TLS")}},
		{"TLS to a plaintext port", "does not speak TLS", k.flags("PLAINTEXT")},
		{"unknown CA", "unknown CA", []string{"--kafka.server=" + k.addr("TLS"), "--tls.enabled"}},
		{"no client certificate", "client certificate", k.flags("MTLS")},
		{"the controller's port", "a KRaft controller's port", []string{"--kafka.server=" + k.addr("CONTROLLER")}},
		{"no SAN", "no subject alternative name", k.flags("NOSAN", "--tls.server-name=client")},
		{"no SASL", "SASL", k.flags("SASL")},
		{"wrong PLAIN password", "the broker says: Authentication failed: Invalid username or password", login()},
		{"wrong SCRAM password", "invalid credentials with SASL mechanism SCRAM-SHA-512", login("--sasl.mechanism=scram-sha512")},
		{"wrong client secret", "answered HTTP 401", login("--sasl.mechanism=oauthbearer", "--sasl.oauthbearer-token-url="+k.idp.tokenURL(time.Hour))},
		{"expired token", "invalid_token", k.flags("SASL", "--sasl.mechanism=oauthbearer",
			"--sasl.oauthbearer-token-file="+secretFile(t, k.idp.token(time.Now().Add(-time.Second))))},
	} {
		t.Run(c.name, func(t *testing.T) { requireCauseNamed(t, c.want, c.args...) })
	}
	t.Run("the advice for no SAN works", func(t *testing.T) {
		path := k.clientFile(t, "NOSAN", "security.protocol=SSL\nssl.endpoint.identification.algorithm=\n"+k.trust("trust.jks"))
		requireFullScrape(t, exportertest.Start(t, "--kafka.command-config="+path))
	})
}

func TestUnreachableAdvertisedAddress(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	advertised, err := net.ResolveTCPAddr("tcp", proctest.FreeAddr(t))
	require.NoError(t, err)
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return misadvertised{listener, advertised}, nil }))
	require.NoError(t, err)
	defer cluster.Close()
	requireCauseNamed(t, "advertised address "+advertised.String(), "--kafka.server="+listener.Addr().String())
}

type misadvertised struct {
	net.Listener
	advertised net.Addr
}

func (m misadvertised) Addr() net.Addr { return m.advertised }

// requireCauseNamed expects the same words from check and in the running exporter's log.
func requireCauseNamed(t *testing.T, want string, args ...string) {
	t.Helper()
	out, err := exec.Command(exportertest.Binary(t), append([]string{"check"}, args...)...).CombinedOutput()
	require.Error(t, err, "%s", out)
	require.Contains(t, string(out), want)

	exporter := exportertest.Start(t, append(args, "--log.level=debug")...)
	page := exporter.Scrape()
	require.Contains(t, exporter.Output(), want)
	require.NotContains(t, string(out)+exporter.Output()+page.Text, "hunter2")
}
