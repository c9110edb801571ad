//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

const (
	kerberosModule   = "com.sun.security.auth.module.Krb5LoginModule required "
	kerberosPassword = "krb-hunter2"
	brokerPrincipal  = "kafka/localhost"
	// ticketLife is that of the principals named brief.
	ticketLife = 8 * time.Second
)

// startRealm makes the broker's keytab, and two users with passwords.
func (k *securedKafka) startRealm(t *testing.T) {
	k.kdc = kafkatest.StartKDC(t)
	k.brokerKeytab = k.keytab(t, brokerPrincipal, "")
	k.kdc.Admin(t, kafkatest.Realm, "addprinc +requires_preauth -pw "+kerberosPassword+" alice")
	k.kdc.Admin(t, kafkatest.OtherRealm, "addprinc +requires_preauth -pw "+kerberosPassword+" bob")
	t.Setenv("KRB5_CONFIG", k.kdc.Config)
}

// keytab adds a principal, and returns the path of its keytab.
func (k *securedKafka) keytab(t *testing.T, principal, options string) string {
	path := filepath.Join(t.TempDir(), "keytab")
	k.kdc.Admin(t, kafkatest.Realm, "addprinc +requires_preauth -randkey "+options+" "+principal)
	k.kdc.NewKeys(t, principal, path)
	return path
}

func (k *securedKafka) ticketCache(t *testing.T, principal string, flags ...string) string {
	path := filepath.Join(t.TempDir(), "cache")
	k.kdc.Kinit(t, path, principal, kerberosPassword, flags...)
	return path
}

// kerberosLogin leaves sasl.mechanism to Kafka's default.
func (k *securedKafka) kerberosLogin(options string) string {
	return k.trust("trust.jks") + "security.protocol=SASL_SSL\nsasl.kerberos.service.name=kafka\nsasl.jaas.config=" + kerberosModule + options + ";\n"
}

func withKeytab(path, principal string) string {
	return `useKeyTab=true storeKey=true keyTab="` + path + `" principal="` + principal + `"`
}

func withCache(path string) string { return `useTicketCache=true ticketCache="` + path + `"` }

func (k *securedKafka) kerberosFlags(principal string, more ...string) []string {
	return k.flags("SASL", append(more, "--sasl.mechanism=gssapi", "--sasl.username="+principal)...)
}

func (k *securedKafka) testKerberos(t *testing.T) {
	keytab := k.keytab(t, "exporter/monitor.test", "")
	t.Run("keytab", func(t *testing.T) {
		k.requireBothConnect(t, "SASL", "sasl.mechanism=GSSAPI\n"+k.kerberosLogin(withKeytab(keytab, "exporter/monitor.test@"+kafkatest.Realm)))
	})
	t.Run("ticket cache", func(t *testing.T) {
		k.requireBothConnect(t, "SASL", k.kerberosLogin(withCache(k.ticketCache(t, "alice"))))
	})

	password := "--sasl.password-file=" + secretFile(t, kerberosPassword)
	sha2 := filepath.Join(t.TempDir(), "keytab")
	k.kdc.Admin(t, kafkatest.Realm, "addprinc +requires_preauth -randkey modern")
	k.kdc.Admin(t, kafkatest.Realm, "ktadd -e aes256-sha2:normal -k "+sha2+" modern")
	for name, args := range map[string][]string{
		"kafka_exporter's flags for a keytab": k.kerberosFlags("exporter/monitor.test", "--sasl.enabled", "--sasl.service-name=kafka",
			"--sasl.kerberos-config-path="+k.kdc.Config, "--sasl.realm="+kafkatest.Realm, "--sasl.kerberos-auth-type=keytabAuth",
			"--sasl.keytab-path="+keytab, "--sasl.disable-PA-FX-FAST"),
		"kafka_exporter's flags for a password": k.kerberosFlags("alice", "--sasl.kerberos-auth-type=userAuth", password),
		"a keytab alone, with a SHA-2 key":      k.kerberosFlags("", "--sasl.keytab-path="+sha2),
		"a user of a trusted realm":             k.kerberosFlags("bob@"+kafkatest.OtherRealm, password),
	} {
		t.Run(name, func(t *testing.T) { requireFullScrape(t, exportertest.Start(t, args...)) })
	}

	stale := secretFile(t, readFile(t, keytab))
	k.kdc.NewKeys(t, "exporter/monitor.test", keytab)
	for want, args := range map[string][]string{
		"the password is wrong":        k.kerberosFlags("alice", "--sasl.password-file="+secretFile(t, "wrong-hunter2")),
		"the keytab is out of date":    k.kerberosFlags("", "--sasl.keytab-path="+stale),
		"does not know this principal": k.kerberosFlags("nobody", password),
		"ticket for other/localhost@KAFKA.TEST: the KDC does not know this service": k.kerberosFlags("alice", password, "--sasl.service-name=other"),
	} {
		t.Run(want, func(t *testing.T) { requireCauseNamed(t, want, args...) })
	}
}

// testLockout has two clusters share a wrong password, for an account that a second failure would lock.
func (k *securedKafka) testLockout(t *testing.T) {
	k.kdc.Admin(t, kafkatest.Realm, "addpol -maxfailure 2 strict")
	k.kdc.Admin(t, kafkatest.Realm, "addprinc +requires_preauth -policy strict -pw "+kerberosPassword+" carol")
	password := secretFile(t, "wrong-hunter2")
	login := "{command_config: " + k.clientFile(t, "SASL", k.kerberosLogin(`principal="carol"`)) + ", sasl_password_file: " + password + "}"
	exporter := exportertest.Start(t, "--config.file="+secretFile(t, "clusters: {a: "+login+", b: "+login+"}"))
	clusters := []*exportertest.Exporter{exporter.Cluster("a"), exporter.Cluster("b")}
	for _, cluster := range clusters {
		cluster.For(time.Second, func(page exportertest.Page) { require.Zero(t, page.Value("up")) })
	}
	require.Contains(t, exporter.Output(), "tried once an hour")
	replaceFile(t, password, kerberosPassword)
	for _, cluster := range clusters {
		requireRecovery(t, cluster)
	}
}

func requireRecovery(t *testing.T, exporter *exportertest.Exporter) {
	t.Helper()
	exporter.Until(10*time.Second, func(page exportertest.Page) bool { return page.Value("up") == 1 })
	requireFullScrape(t, exporter)
}

// testTicketsExpire scrapes until the broker would refuse the first tickets. It ends every session
// after a second, so the exporters must have logged in with new ones.
func (k *securedKafka) testTicketsExpire(t *testing.T) {
	brief := "-maxlife " + ticketLife.String()
	keytab := k.keytab(t, "brief", brief)
	k.kdc.Admin(t, kafkatest.Realm, "addprinc +requires_preauth -pw "+kerberosPassword+" "+brief+" brief-renewable")
	k.kdc.Admin(t, kafkatest.Realm, "addprinc +requires_preauth -allow_renewable -pw "+kerberosPassword+" "+brief+" brief-user")
	start := func(options string, flags ...string) *exportertest.Exporter {
		return exportertest.Start(t, append(flags, "--kafka.command-config="+k.clientFile(t, "BRIEF", k.kerberosLogin(options)+k.own("client.p12")))...)
	}
	byKeytab := k.requireBothConnect(t, "BRIEF", k.kerberosLogin(withKeytab(keytab, "brief"))+k.own("client.p12"))
	refilled := k.ticketCache(t, "brief-user")
	renewed := start(withCache(k.ticketCache(t, "brief-renewable", "-r", "1h")))
	lasting := []*exportertest.Exporter{
		byKeytab, start(withCache(refilled)), start(`principal="brief-user"`, "--sasl.password-file="+secretFile(t, kerberosPassword)),
	}
	abandoned := start(withCache(k.ticketCache(t, "brief-user")))

	k.kdc.NewKeys(t, "brief", keytab)
	for end := time.Now().Add(ticketLife + kafkatest.ClockSkew + 2*sessionLimit); time.Now().Before(end); time.Sleep(300 * time.Millisecond) {
		k.kdc.Kinit(t, refilled, "brief-user", kerberosPassword)
		for _, exporter := range lasting {
			requireFullScrape(t, exporter)
		}
	}
	// This one made no login while its ticket was good.
	requireFullScrape(t, renewed)
	require.Zero(t, abandoned.Scrape().Value("up"))
	require.Contains(t, abandoned.Output(), "has expired: run kinit")
}

// testKerberosOutages changes the realm for good, so it comes last.
func (k *securedKafka) testKerberosOutages(t *testing.T) {
	login := "--kafka.command-config=" + k.clientFile(t, "BRIEF", k.kerberosLogin(withCache(k.ticketCache(t, "alice")))+k.own("client.p12"))
	exporter := exportertest.Start(t, login)
	requireFullScrape(t, exporter)

	k.kdc.NewKeys(t, brokerPrincipal, k.brokerKeytab)
	time.Sleep(2 * sessionLimit)
	requireFullScrape(t, exporter)

	byPassword := exportertest.Start(t, login, "--sasl.kerberos-auth-type=userAuth", "--sasl.username=alice", "--sasl.password-file="+secretFile(t, kerberosPassword))
	requireFullScrape(t, byPassword)
	k.kdc.Admin(t, kafkatest.Realm, "cpw -randkey krbtgt/"+kafkatest.Realm)
	k.kdc.NewKeys(t, brokerPrincipal, k.brokerKeytab)
	time.Sleep(2 * sessionLimit)
	requireRecovery(t, byPassword)

	k.kdc.Kill()
	time.Sleep(2 * sessionLimit)
	requireFullScrape(t, byPassword)
	requireCauseNamed(t, "no KDC of KAFKA.TEST answers (127.0.0.1:", login)
}
