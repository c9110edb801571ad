package connection

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"testing"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/stretchr/testify/require"
	"github.com/youmark/pkcs8"
)

type identity struct {
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// issue makes a certificate that can sign others. With no issuer it signs itself.
func issue(name string, issuer *identity) *identity {
	id := &identity{key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), cert: &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}}
	if issuer == nil {
		issuer = id
	}
	id.cert = must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, id.cert, issuer.cert, &id.key.PublicKey, issuer.key))))
	return id
}

func encodePEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func (id *identity) certPEM() string { return encodePEM("CERTIFICATE", id.cert.Raw) }

func (id *identity) keyPEM() string {
	return encodePEM("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(id.key)))
}

func (id *identity) encryptedKeyPEM(password string) string {
	return encodePEM("ENCRYPTED PRIVATE KEY", must(pkcs8.MarshalPrivateKey(id.key, []byte(password), nil)))
}

// jks holds ca as trusted, and the key of the chain's first identity.
func jks(t testing.TB, password, keyPassword string, ca *identity, chain ...*identity) []byte {
	entry := func(id *identity) keystore.Certificate {
		return keystore.Certificate{Type: "X.509", Content: id.cert.Raw}
	}
	store := keystore.New()
	require.NoError(t, store.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{Certificate: entry(ca)}))
	if len(chain) > 0 {
		own := keystore.PrivateKeyEntry{PrivateKey: must(x509.MarshalPKCS8PrivateKey(chain[0].key))}
		for _, id := range chain {
			own.CertificateChain = append(own.CertificateChain, entry(id))
		}
		require.NoError(t, store.SetPrivateKeyEntry("own", own, []byte(keyPassword)))
	}
	var out bytes.Buffer
	require.NoError(t, store.Store(&out, []byte(password)))
	return out.Bytes()
}

// tlsServer presents a certificate for broker.test, and tells each client the name on the client's.
type tlsServer string

func startTLSServer(t *testing.T, ca *identity) tlsServer {
	own := issue("broker.test", ca)
	listener := must(tls.Listen("tcp", "127.0.0.1:0", &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{own.cert.Raw}, PrivateKey: own.key}},
		ClientAuth:   tls.VerifyClientCertIfGiven, ClientCAs: certPool([]*x509.Certificate{ca.cert}),
	}))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for accepted, err := listener.Accept(); err == nil; accepted, err = listener.Accept() {
			conn := accepted.(*tls.Conn)
			if conn.Handshake() == nil && len(conn.ConnectionState().PeerCertificates) > 0 {
				_, _ = io.WriteString(conn, conn.ConnectionState().PeerCertificates[0].Subject.CommonName)
			}
			conn.Close()
		}
	}()
	return tlsServer(listener.Addr().String())
}

// connect dials as if the server's address were host.
func (s tlsServer) connect(settings Settings, host string) (client string, state tls.ConnectionState, err error) {
	config := must(settings.TLS())
	if config.ServerName == "" {
		config.ServerName = host
	}
	conn, err := tls.Dial("tcp", string(s), config)
	if err != nil {
		return "", state, err
	}
	defer conn.Close()
	name, err := io.ReadAll(conn)
	return string(name), conn.ConnectionState(), err
}

func (s tlsServer) requireClient(t *testing.T, want string, settings Settings) {
	t.Helper()
	client, _, err := s.connect(settings, "broker.test")
	require.NoError(t, err)
	require.Equal(t, want, client)
}
