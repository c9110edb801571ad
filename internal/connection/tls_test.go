package connection

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"software.sslmate.com/src/go-pkcs12"
)

func sslConfig(t *testing.T, lines ...string) string {
	t.Helper()
	return configFlag(t, append(lines, "security.protocol=SSL")...)
}

func TestStoreFormats(t *testing.T) {
	ca := issue("ca", nil)
	intermediate := issue("intermediate", ca)
	client := issue("client", intermediate)
	server := startTLSServer(t, ca)
	chain := client.certPEM() + intermediate.certPEM()
	inline := func(pem string) string { return strings.ReplaceAll(strings.TrimSpace(pem), "\n", " \\\r\n  ") }
	// The CA comes first, as it may in a store that keytool built up.
	p12 := file(t, must(pkcs12.Modern.Encode(client.key, ca.cert, []*x509.Certificate{intermediate.cert, client.cert}, secret)))

	for name, lines := range map[string][]string{
		"JKS, trust store without its password": {
			"ssl.truststore.location=" + file(t, jks(t, secret, "", ca)),
			"ssl.keystore.location=" + file(t, jks(t, secret, "other", ca, client, intermediate)),
			"ssl.keystore.password=" + secret, "ssl.key.password=other",
		},
		"PKCS12 declared as JKS": {
			"ssl.truststore.location=" + file(t, must(pkcs12.Legacy.EncodeTrustStore([]*x509.Certificate{ca.cert}, secret))),
			"ssl.truststore.password=" + secret, "ssl.keystore.type=JKS", "ssl.keystore.location=" + p12, "ssl.keystore.password=" + secret,
		},
		"one PKCS12 for both": {
			"ssl.truststore.location=" + p12, "ssl.truststore.password=" + secret, "ssl.keystore.location=" + p12, "ssl.keystore.password=" + secret,
		},
		"PEM files, encrypted key": {
			"ssl.truststore.location=" + file(t, "\ufeff"+strings.ReplaceAll(ca.certPEM(), "\n", "\r\n")),
			"ssl.keystore.location=" + file(t, client.encryptedKeyPEM(secret)+chain), "ssl.key.password=" + secret,
		},
		"PEM inline": {
			"ssl.truststore.certificates=" + inline(ca.certPEM()),
			"ssl.keystore.certificate.chain=" + inline(chain), "ssl.keystore.key=" + inline(client.keyPEM()),
		},
	} {
		t.Run(name, func(t *testing.T) { server.requireClient(t, "client", mustLoad(t, sslConfig(t, lines...))) })
	}
	t.Run("flags override the stores", func(t *testing.T) {
		server.requireClient(t, "client", mustLoad(t, sslConfig(t, "ssl.truststore.location=absent", "ssl.keystore.location=absent"),
			"--tls.ca-file="+file(t, ca.certPEM()), "--tls.cert-file="+file(t, chain), "--tls.key-file="+file(t, client.keyPEM())))
	})
}

func TestBadStores(t *testing.T) {
	ca := issue("ca", nil)
	client := issue("client", ca)
	for _, c := range []struct{ content, want string }{
		{string(jks(t, "other", "other", ca, client)), "password is wrong"},
		{string(jks(t, secret, "other", ca, client)), "ssl.key.password is wrong"},
		{string(jks(t, secret, secret, ca, client))[:100], "damaged JKS"},
		{string(jks(t, secret, "", ca)), "no private key"},
		{string(must(pkcs12.Modern.Encode(client.key, client.cert, nil, "other"))), "password is wrong"},
		{string(ca.cert.Raw), "expected a PKCS12 store"},
		{client.encryptedKeyPEM("other") + client.certPEM(), "ssl.key.password is wrong"},
		{ca.keyPEM() + client.certPEM(), "no certificate matches"},
		{client.keyPEM() + client.certPEM() + ca.certPEM()[:100], "cut short"},
		{strings.Replace(client.keyPEM(), "\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n", 1), "openssl pkcs8"},
		{secret, "not a JKS, PKCS12 or PEM store"},
	} {
		requireRefused(t, c.want, sslConfig(t, "ssl.keystore.location="+file(t, c.content), "ssl.keystore.password="+secret))
	}
	requireRefused(t, "no PEM data", "--tls.ca-file="+file(t, ""))
	requireRefused(t, "no certificate found", "--tls.ca-file="+file(t, ca.keyPEM()))
}

func TestVerification(t *testing.T) {
	ca := issue("ca", nil)
	server := startTLSServer(t, ca)
	trusted, other := "--tls.ca-file="+file(t, ca.certPEM()), "--tls.ca-file="+file(t, issue("other", nil).certPEM())
	anyName := sslConfig(t, "ssl.endpoint.identification.algorithm=")
	connect := func(args ...string) error {
		_, _, err := server.connect(mustLoad(t, args...), "alias.test")
		return err
	}
	require.Error(t, connect("--tls.enabled", "--tls.server-name=broker.test"))
	require.ErrorAs(t, connect(trusted), &x509.HostnameError{})
	require.NoError(t, connect(trusted, "--tls.server-name=broker.test"))
	require.NoError(t, connect(trusted, anyName))
	require.ErrorAs(t, connect(other, anyName), &x509.UnknownAuthorityError{})
	require.ErrorAs(t, connect(trusted, anyName, "--tls.server-name=wrong.test"), &x509.HostnameError{})
	require.NoError(t, connect(other, "--tls.insecure-skip-tls-verify"))
}

func TestVersionsAndCipherSuites(t *testing.T) {
	ca := issue("ca", nil)
	server := startTLSServer(t, ca)
	connect := func(lines ...string) (tls.ConnectionState, error) {
		_, state, err := server.connect(mustLoad(t, sslConfig(t, lines...), "--tls.ca-file="+file(t, ca.certPEM())), "broker.test")
		return state, err
	}
	require.EqualValues(t, tls.VersionTLS13, must(connect()).Version)
	require.EqualValues(t, tls.VersionTLS12, must(connect("ssl.protocol=TLSv1.2")).Version)
	require.EqualValues(t, tls.VersionTLS12, must(connect("ssl.enabled.protocols=TLSv1.2, TLSv1.1,TLSv1")).Version)
	require.Equal(t, tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,
		must(connect("ssl.cipher.suites=TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,UNKNOWN")).CipherSuite)
	// A Go server never prefers this suite.
	_, err := connect("ssl.cipher.suites=TLS_AES_256_GCM_SHA384", "ssl.endpoint.identification.algorithm=")
	require.ErrorContains(t, err, "not in ssl.cipher.suites")
}

func TestCertificatesRotate(t *testing.T) {
	ca, nextCA := issue("ca", nil), issue("next ca", nil)
	server := startTLSServer(t, ca)
	old, renewed := issue("old", ca), issue("new", ca)
	caFile, certFile, keyFile := file(t, ca.certPEM()), file(t, old.certPEM()), file(t, old.keyPEM())
	settings, logged, err := load(t, "--tls.ca-file="+caFile, "--tls.cert-file="+certFile, "--tls.key-file="+keyFile)
	require.NoError(t, err)

	rewrite(t, certFile, renewed.certPEM())
	server.requireClient(t, "old", settings)
	require.Contains(t, logged.String(), "no certificate matches the private key")
	require.NoError(t, os.Remove(keyFile))
	server.requireClient(t, "old", settings)
	rewrite(t, keyFile, renewed.keyPEM())
	server.requireClient(t, "new", settings)

	rewrite(t, caFile, nextCA.certPEM()+ca.certPEM()[:100])
	server.requireClient(t, "new", settings)
	rewrite(t, caFile, nextCA.certPEM())
	_, _, err = server.connect(settings, "broker.test")
	require.ErrorAs(t, err, &x509.UnknownAuthorityError{})
}
