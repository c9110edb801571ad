//go:build e2e

package e2e

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"software.sslmate.com/src/go-pkcs12"

	"kafka_txn_exporter/internal/kafkatest"
)

const (
	storePassword = "store-hunter2"
	keyPassword   = "key-hunter2"
	loginPassword = "hunter2${HOME} a=b;#c+"
	// SASLprep would turn the last character into 2. Kafka leaves it.
	scramPassword = loginPassword + "²"

	securityClasses = "org.apache.kafka.common.security."
	// sessionLimit is connections.max.reauth.ms on the BRIEF listener.
	sessionLimit = time.Second
)

// securedKafka is one broker with these listeners: TLS, NOSAN (its certificate has only a common name), MTLS,
// SASL (over TLS), and BRIEF (SASL over mutual TLS, with short sessions). It holds one open transaction.
type securedKafka struct {
	*kafkatest.Cluster
	stores keytoolStores
	idp    *identityProvider

	kdc          *kafkatest.KDC
	brokerKeytab string
}

func startSecuredKafka(t *testing.T) *securedKafka {
	k := &securedKafka{stores: makeKeytoolStores(t), idp: startIdentityProvider(t)}
	k.startRealm(t)
	properties := map[string]string{
		"ssl.keystore.location": k.stores.path("broker.p12"), "ssl.keystore.password": storePassword,
		"listener.name.nosan.ssl.keystore.location": k.stores.path("client.p12"),
		"ssl.truststore.location":                   k.stores.path("trust.jks"), "ssl.truststore.password": storePassword,
		"listener.name.mtls.ssl.client.auth":            "required",
		"listener.name.brief.ssl.client.auth":           "required",
		"listener.name.brief.connections.max.reauth.ms": fmt.Sprint(sessionLimit.Milliseconds()),
		"sasl.enabled.mechanisms":                       "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER,GSSAPI",
		"sasl.kerberos.service.name":                    "kafka",
		"sasl.kerberos.principal.to.local.rules":        "RULE:[1:$1],DEFAULT",
		"sasl.oauthbearer.jwks.endpoint.url":            k.idp.keysURL(),
		"sasl.oauthbearer.expected.audience":            "kafka",
		"sasl.oauthbearer.expected.issuer":              "test",
		"sasl.oauthbearer.clock.skew.seconds":           "0",
	}
	for _, prefix := range []string{"listener.name.sasl.", "listener.name.brief."} {
		properties[prefix+"plain.sasl.jaas.config"] = securityClasses + `plain.PlainLoginModule required user_exporter="` + loginPassword + `";`
		properties[prefix+"gssapi.sasl.jaas.config"] = kerberosModule + withKeytab(k.brokerKeytab, brokerPrincipal) + " isInitiator=false;"
		properties[prefix+"scram-sha-256.sasl.jaas.config"] = securityClasses + "scram.ScramLoginModule required;"
		properties[prefix+"scram-sha-512.sasl.jaas.config"] = securityClasses + "scram.ScramLoginModule required;"
		properties[prefix+"oauthbearer.sasl.jaas.config"] = securityClasses + "oauthbearer.OAuthBearerLoginModule required;"
		properties[prefix+"oauthbearer.sasl.server.callback.handler.class"] = securityClasses + "oauthbearer.OAuthBearerValidatorCallbackHandler"
	}
	k.Cluster = kafkatest.Start(t, kafkatest.Options{
		Listeners:  map[string]string{"TLS": "SSL", "NOSAN": "SSL", "MTLS": "SSL", "SASL": "SASL_SSL", "BRIEF": "SASL_SSL"},
		Properties: properties,
		JVMFlags:   k.jvmFlags(),
		Plugins:    []string{kafkatest.StrimziOAuth(t)},
	})
	k.setSCRAMPassword(t, "exporter", kadm.ScramSha256, scramPassword)
	k.setSCRAMPassword(t, "exporter", kadm.ScramSha512, scramPassword)
	k.Topic("orders", 1)
	k.Producer("secured-app", 10*time.Minute).Open("orders", 0)
	return k
}

// jvmFlags are for the broker, and for Kafka's tool.
func (k *securedKafka) jvmFlags() []string {
	return []string{
		"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=" + k.idp.keysURL() + "," + k.idp.tokenURL(time.Hour),
		"-Djava.security.krb5.conf=" + k.kdc.Config,
	}
}

func (k *securedKafka) addr(listener string) string { return k.Nodes[0].Listeners[listener] }

func (k *securedKafka) setSCRAMPassword(t *testing.T, user string, mechanism kadm.ScramMechanism, password string) {
	altered, err := kadm.NewClient(k.For(t).Client()).AlterUserSCRAMs(t.Context(), nil,
		[]kadm.UpsertSCRAM{{User: user, Mechanism: mechanism, Iterations: 4096, Password: password}})
	require.NoError(t, err)
	require.NoError(t, altered.Error())
}

// keytoolStores is a directory of stores under one CA.
type keytoolStores string

func (s keytoolStores) path(name string) string { return filepath.Join(string(s), name) }

func (s keytoolStores) keytool(t *testing.T, args string) {
	if !strings.Contains(args, "-deststorepass") {
		args += " -storepass " + storePassword
	}
	cmd := exec.Command("keytool", strings.Fields(args+" -noprompt -J-XX:TieredStopAtLevel=1")...)
	cmd.Dir, cmd.Env = string(s), append(os.Environ(), "LC_ALL=C.UTF-8")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "keytool %s: %s", args, out)
}

func makeKeytoolStores(t *testing.T) keytoolStores {
	s := keytoolStores(t.TempDir())
	keytool := func(args string) { s.keytool(t, args) }
	keytool("-genkeypair -keystore ca.p12 -alias ca -keyalg EC -dname CN=ca -ext bc:c")
	keytool("-exportcert -keystore ca.p12 -alias ca -rfc -file ca.pem")
	keytool("-importcert -keystore trust.jks -storetype JKS -alias ca -file ca.pem")
	keytool("-importcert -keystore trust.p12 -alias ca -file ca.pem")
	for name, options := range map[string]string{"broker": "-keyalg EC -ext san=ip:127.0.0.1", "client": "-keyalg RSA"} {
		replaceFile(t, s.path(name+".p12"), readFile(t, s.path("ca.p12")))
		keytool(fmt.Sprintf("-genkeypair -keystore %[1]s.p12 -alias %[1]s -dname CN=%[1]s -signer ca %s", name, options))
		keytool(fmt.Sprintf("-delete -keystore %s.p12 -alias ca", name))
	}
	keytool("-importkeystore -srckeystore client.p12 -srcstorepass " + storePassword +
		" -srcalias client -destkeystore client.jks -deststoretype JKS -destkeypass " + keyPassword)
	// Kafka's manual has the CA imported into the key store too.
	keytool("-importcert -keystore client.p12 -alias ca -file ca.pem")
	return s
}

// issuePEM makes a client certificate with a life too short for keytool.
func (s keytoolStores) issuePEM(t *testing.T, expiry time.Time) (certPEM, keyPEM string) {
	caKey, ca, err := pkcs12.Decode([]byte(readFile(t, s.path("ca.p12"))), storePassword)
	require.NoError(t, err)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	cert, err := x509.CreateCertificate(rand.Reader,
		&x509.Certificate{Subject: pkix.Name{CommonName: "exporter"}, NotBefore: ca.NotBefore, NotAfter: expiry}, ca, key.Public(), caKey)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}

// identityProvider grants signed tokens to the client "exporter", and serves the key that checks them.
type identityProvider struct {
	url string
	key *rsa.PrivateKey
}

func startIdentityProvider(t *testing.T) *identityProvider {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	p, mux := &identityProvider{key: key}, http.NewServeMux()
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"RSA","kid":"1","alg":"RS256","e":"AQAB","n":%q}]}`, base64.RawURLEncoding.EncodeToString(key.N.Bytes()))
	})
	mux.HandleFunc("POST /token/{life}", func(w http.ResponseWriter, r *http.Request) {
		id, secret, inHeader := r.BasicAuth()
		if !inHeader {
			id, secret = r.FormValue("client_id"), r.FormValue("client_secret")
		}
		life, err := time.ParseDuration(r.PathValue("life"))
		// Strimzi URL-encodes the header, and Kafka does not.
		if err != nil || id != "exporter" || secret != loginPassword && secret != url.QueryEscape(loginPassword) {
			http.Error(w, "no such client: "+id+":"+secret, http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		// A token's exp is in whole seconds, so round it up.
		fmt.Fprintf(w, `{"access_token":%q,"expires_in":%.0f}`, p.token(time.Now().Add(life+time.Second)), life.Seconds())
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *identityProvider) keysURL() string { return p.url + "/keys" }

func (p *identityProvider) tokenURL(life time.Duration) string {
	return p.url + "/token/" + life.String()
}

func (p *identityProvider) token(expiry time.Time) string {
	encode := base64.RawURLEncoding.EncodeToString
	signed := encode([]byte(`{"alg":"RS256","kid":"1"}`)) + "." +
		encode(fmt.Appendf(nil, `{"sub":"exporter","iss":"test","aud":"kafka","iat":%d,"exp":%d}`, time.Now().Add(-time.Minute).Unix(), expiry.Unix()))
	digest := sha256.Sum256([]byte(signed))
	signature, _ := rsa.SignPKCS1v15(nil, p.key, crypto.SHA256, digest[:]) // fails only on a bad key
	return signed + "." + encode(signature)
}

func secretFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "secret")
	replaceFile(t, path, content)
	return path
}

func readFile(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func replaceFile(t *testing.T, path, content string) {
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}
