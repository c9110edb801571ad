package connection

import (
	"crypto"
	"crypto/cipher"
	"crypto/des"
	"crypto/mldsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"software.sslmate.com/src/go-pkcs12"
)

// TestStoresFromAnotherWriter reads what go-pkcs12 writes, under each of its schemes and with seeded passwords.
func TestStoresFromAnotherWriter(t *testing.T) {
	ca := issue("ca", nil)
	client := issue("client", ca)
	random, letters := rand.New(rand.NewPCG(1, 1)), []rune("aZ9 $é€ключ")
	for name, encoder := range map[string]*pkcs12.Encoder{
		"RC2": pkcs12.LegacyRC2, "3DES": pkcs12.LegacyDES, "AES": pkcs12.Modern2023, "PBMAC1": pkcs12.Modern2026,
	} {
		for length := range 70 {
			var password string
			for range length {
				password += string(letters[random.IntN(len(letters))])
			}
			content := must(encoder.WithIterations(1+length).Encode(client.key, client.cert, []*x509.Certificate{ca.cert}, password))
			read, err := decodePKCS12(content, password, new(""))
			require.NoError(t, err, "%s, %q", name, password)
			require.Equal(t, []*x509.Certificate{client.cert, ca.cert}, read.certs)
			require.True(t, client.key.Equal(read.keys[0]))

			_, err = decodePKCS12(content, password+"x", new(""))
			require.ErrorIs(t, err, errStorePassword)
			if _, err = decodePKCS12(content, "", nil); password != "" {
				require.ErrorIs(t, err, errStorePassword)
			}
		}
	}
}

func TestTheEmptyPasswordAsWindowsEncodesIt(t *testing.T) {
	salted := pbeParameters{[]byte("saltsalt"), 2}
	block := must(des.NewTripleDESCipher(must(pkcs12KDF(crypto.SHA1, forKey, nil, salted, 24))))
	data := []byte{0x30, 0, 6, 6, 6, 6, 6, 6}
	cipher.NewCBCEncrypter(block, must(pkcs12KDF(crypto.SHA1, forIV, nil, salted, 8))).CryptBlocks(data, data)
	scheme := pkix.AlgorithmIdentifier{
		Algorithm: asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 1, 3}, Parameters: asn1.RawValue{FullBytes: must(asn1.Marshal(salted))},
	}
	require.Equal(t, []byte{0x30, 0}, must(decrypt(scheme, data, "")))
}

func TestAnMLDSAKeyWithItsExpansion(t *testing.T) {
	key := must(mldsa.GenerateKey(mldsa.MLDSA65()))
	var info struct {
		Version   int
		Algorithm pkix.AlgorithmIdentifier
		Key       []byte
	}
	seedOnly := must(x509.MarshalPKCS8PrivateKey(key))
	require.True(t, unmarshal(seedOnly, &info))
	info.Key = must(asn1.Marshal([][]byte{key.Bytes(), make([]byte, 4032)}))
	for _, der := range [][]byte{seedOnly, must(asn1.Marshal(info))} {
		var read store
		bag := contentInfo{asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 10, 1, 1}, asn1.RawValue{Bytes: der}}
		require.NoError(t, read.addBag(bag, "", new("")))
		require.True(t, key.Equal(read.keys[0]))
	}
}

func TestKeyDerivationHasLimits(t *testing.T) {
	for want, parameters := range map[string]struct {
		Salt             []byte
		Iterations, Size int
	}{"a derived key of 1 bytes": {Iterations: 1, Size: 1}, "which is the limit": {Iterations: maxIterations + 1, Size: 32}} {
		_, err := deriveKey(pkix.AlgorithmIdentifier{
			Algorithm: asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 5, 12}, Parameters: asn1.RawValue{FullBytes: must(asn1.Marshal(parameters))},
		}, secret, 32)
		require.ErrorContains(t, err, want)
	}
}

func TestDamagedStoresAreRefusedOrReadRight(t *testing.T) {
	ca := issue("ca", nil)
	client := issue("client", ca)
	random := rand.New(rand.NewPCG(2, 2))
	for _, whole := range [][]byte{
		jks(t, secret, secret, ca, client),
		must(pkcs12.LegacyRC2.WithIterations(1).Encode(client.key, client.cert, nil, secret)),
		must(pkcs12.Modern2026.WithIterations(1).Encode(client.key, client.cert, nil, secret)),
	} {
		for i := range whole {
			_, err := decodeStore(whole[:i], secret, new(""))
			require.Error(t, err, "cut at %d", i)

			damaged := slices.Clone(whole)
			damaged[i] ^= 1 << random.IntN(8)
			if read, err := decodeStore(damaged, secret, new("")); err == nil {
				require.True(t, client.key.Equal(read.keys[0]), "byte %d", i)
			}
			// With no password no digest is checked, so the damage reaches the parsers.
			require.NotPanics(t, func() { _, _ = decodeStore(damaged, "", new(secret)) })
		}
	}
}

func TestTrustStoresThatJavaTakes(t *testing.T) {
	ca := issue("ca", nil)
	server := startTLSServer(t, ca)
	odd := &identity{cert: &x509.Certificate{Raw: ca.cert.RawTBSCertificate}}
	for name, c := range map[string]struct {
		content []byte
		warns   bool
	}{
		"no password":           {content: must(pkcs12.Passwordless.EncodeTrustStore([]*x509.Certificate{ca.cert}, ""))},
		"an odd root in PKCS12": {must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{odd.cert, ca.cert}, "changeit")), true},
		"an odd root in JKS":    {jks(t, "changeit", "changeit", odd, ca), true},
		"an odd root in PEM":    {[]byte(odd.certPEM() + ca.certPEM()), true},
	} {
		settings, logged, err := load(t, sslConfig(t, "ssl.truststore.location="+file(t, c.content), "ssl.truststore.password=changeit",
			"ssl.provider=Conscrypt", "ssl.secure.random.implementation=SHA1PRNG", "ssl.trustmanager.algorithm=IbmX509", "security.providers=x"))
		require.NoError(t, err, name)
		server.requireClient(t, "", settings)
		require.Equal(t, c.warns, strings.Contains(logged.String(), "1 that Go cannot parse"), name)
	}
	requireRefused(t, "no certificate found (1 that Go cannot parse", "--tls.ca-file="+file(t, odd.certPEM()))
	threeDES, rc4 := "\x01\x0c\x01\x03", "\x01\x0c\x01\x01" // the ends of their OIDs
	underRC4 := strings.Replace(string(must(pkcs12.LegacyDES.EncodeTrustStore([]*x509.Certificate{ca.cert}, ""))), threeDES, rc4, 1)
	requireRefused(t, "12.1.1 is not supported: copy the store", sslConfig(t, "ssl.truststore.location="+file(t, underRC4)))
	requireRefused(t, "is in BER", sslConfig(t, "ssl.truststore.location="+file(t, "\x30\x80")))
	requireRefused(t, "JCEKS store is not supported", sslConfig(t, "ssl.truststore.location="+file(t, jceksMagic)))
}
