package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/proctest"
)

// mutualTLS has one certificate, named broker, which is the authority and both ends.
func mutualTLS(t *testing.T) (opt kfake.Opt, certFile, keyFile string) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{DNSNames: []string{"broker"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	save := func(kind string, der []byte) string {
		return tempFile(t, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	server := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}, ClientAuth: tls.RequireAnyClientCert}
	return kfake.TLS(server), save("CERTIFICATE", der), save("PRIVATE KEY", key)
}

func TestKafkaExportersTLSAndPasswordFlagsAreHonoured(t *testing.T) {
	t.Parallel()
	secured, cert, key := mutualTLS(t)
	cluster := kafkatest.StartFake(t, 1, secured, kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "exporter", "secret"), kfake.SeedTopics(1, "t"))
	connects := func(flags ...string) bool {
		out, err := runOnce(t, append([]string{"check", "--kafka.server=" + cluster.Servers()}, flags...)...)
		t.Log(flags, out)
		return err == nil
	}
	trust := []string{"--tls.ca-file=" + cert, "--tls.server-name=broker"}
	login := []string{"--tls.cert-file=" + cert, "--tls.key-file=" + key, "--sasl.mechanism=scram-sha512", "--sasl.username=exporter", "--sasl.password=secret"}
	all := slices.Concat(trust, login)
	for n, flag := range all {
		require.False(t, connects(slices.Concat(all[:n], all[n+1:])...), "without %s", flag)
	}
	for _, flag := range []string{"--tls.enabled", "--sasl.enabled"} {
		require.True(t, connects(append(all, flag+"=true")...), flag)
		require.False(t, connects(append(all, flag+"=false")...), flag)
	}
	require.True(t, connects(append(login, "--tls.insecure-skip-tls-verify=true")...))
	require.False(t, connects(append(login, "--tls.insecure-skip-tls-verify=false")...))

	// What Strimzi adds to its certificates, and kafka_exporter's own chart to its login.
	require.True(t, connects(append(all, "--group.filter=.*", "--topic.filter=.*", "--tls.enabled", "--log.enable-sarama", "--offset.show-all", "--verbosity=0", "--kafka.version=4.1.0")...))
	require.True(t, connects(append(all, "--sasl.enabled", "--sasl.handshake=false", "--sasl.oauthbearer-token-url=", "--verbosity=0")...))
}

// firstLogin returns what the exporter sends to a broker that offers every mechanism and refuses all, and what it prints.
func firstLogin(t *testing.T, flags ...string) (sent, out string) {
	cluster := kafkatest.StartFake(t, 1)
	var last atomic.Value
	last.Store("")
	kafkatest.Answer(cluster, func(req *kmsg.SASLHandshakeRequest) kmsg.Response {
		return &kmsg.SASLHandshakeResponse{SupportedMechanisms: []string{req.Mechanism}}
	})
	kafkatest.Answer(cluster, func(req *kmsg.SASLAuthenticateRequest) kmsg.Response {
		last.Store(string(req.SASLAuthBytes))
		return &kmsg.SASLAuthenticateResponse{ErrorCode: kerr.SaslAuthenticationFailed.Code}
	})
	out, _ = runOnce(t, append([]string{"check", "--kafka.server=" + cluster.Servers(), "--sasl.enabled"}, flags...)...)
	return last.Load().(string), out
}

func TestKafkaExportersTokenFlagsAreHonoured(t *testing.T) {
	sent, out := firstLogin(t, "--sasl.mechanism=oauthbearer", "--sasl.oauthbearer-token-file="+tempFile(t, "from-file"))
	require.Contains(t, sent, "auth=Bearer from-file", out)

	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "for-%x", "token_type": "bearer"}`, r.FormValue("scope"))
	}))
	defer provider.Close()
	sent, out = firstLogin(t, "--sasl.mechanism=oauthbearer", "--sasl.oauthbearer-token-url="+provider.URL,
		"--sasl.oauthbearer-scopes=read,kafka", "--sasl.username=id", "--sasl.password=secret")
	require.Contains(t, sent, fmt.Sprintf("auth=Bearer for-%x", "read kafka"), out)

	for name, value := range map[string]string{"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_EC2_METADATA_DISABLED": "true"} {
		t.Setenv(name, value)
	}
	sent, out = firstLogin(t, "--sasl.mechanism=awsiam", "--sasl.aws-region=eu-north-1")
	token := regexp.MustCompile(`Bearer ([\w-]+)`).FindStringSubmatch(sent)
	require.NotNil(t, token, out)
	signed, err := base64.RawURLEncoding.DecodeString(token[1])
	require.NoError(t, err)
	require.Contains(t, string(signed), "eu-north-1")
}

// Here each must reach the login. The tests in e2e/ log in with them, and with --sasl.service-name, at a real KDC.
func TestKafkaExportersKerberosFlagsAreHonoured(t *testing.T) {
	t.Parallel()
	kdc := proctest.FreeAddr(t)
	flags := []string{
		"--sasl.mechanism=gssapi", "--sasl.service-name=kafka", "--sasl.username=exporter", "--sasl.password=secret", "--sasl.realm=OWN.TEST",
		"--sasl.keytab-path=absent.keytab", "--sasl.kerberos-config-path=" + tempFile(t, "[realms]\nOWN.TEST = {\nkdc = "+kdc+"\n}\n"),
	}
	_, out := firstLogin(t, append(flags, "--sasl.kerberos-auth-type=userAuth")...)
	require.Contains(t, out, kdc, "it asks the realm's KDC")
	_, out = firstLogin(t, append(flags, "--sasl.kerberos-auth-type=keytabAuth")...)
	require.Contains(t, out, "absent.keytab: no such file")
}
