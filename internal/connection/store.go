package connection

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// store is the content of a key store or trust store, in any format.
type store struct {
	certs []*x509.Certificate
	keys  []crypto.PrivateKey
}

var errStorePassword = errors.New("the store's password is wrong or missing")

// readStore goes by content, not by the declared type, as Java does: keytool writes PKCS12
// even to a file named .jks. A nil keyPassword asks for the certificates alone.
func readStore(fs files, path, password string, keyPassword *string) (store, error) {
	content, err := fs.read(path)
	switch {
	case err != nil:
		return store{}, err
	case bytes.HasPrefix(content, []byte{0xfe, 0xed, 0xfe, 0xed}):
		return decodeJKS(content, password, keyPassword)
	case pemMarker.Match(content):
		return decodePEM(content, keyPassword)
	case bytes.HasPrefix(content, []byte{0x30}): // an ASN.1 sequence
		return decodePKCS12(content, password)
	}
	return store{}, errors.New("not a JKS, PKCS12 or PEM store")
}

func decodeJKS(content []byte, password string, keyPassword *string) (store, error) {
	jks := keystore.New(keystore.WithOrderedAliases(), keystore.WithCaseExactAliases())
	// The library checks the digest last, and has no sentinel for it. Java skips that check when there is no password.
	switch err := jks.Load(bytes.NewReader(content), []byte(password)); {
	case err == nil:
	case err.Error() != "got invalid digest":
		return store{}, fmt.Errorf("damaged JKS store: %w", err)
	case password != "":
		return store{}, errStorePassword
	}

	var s store
	for _, alias := range jks.Aliases() {
		var certs []keystore.Certificate
		if trusted, err := jks.GetTrustedCertificateEntry(alias); err == nil {
			certs = append(certs, trusted.Certificate)
		} else if certs, err = jks.GetPrivateKeyEntryCertificateChain(alias); err != nil {
			return store{}, err
		}
		for _, cert := range certs {
			if err := s.addCertificate(cert.Content); err != nil {
				return store{}, fmt.Errorf("entry %s: %w", alias, err)
			}
		}
		if keyPassword == nil || !jks.IsPrivateKeyEntry(alias) {
			continue
		}
		entry, err := jks.GetPrivateKeyEntry(alias, []byte(cmp.Or(*keyPassword, password)))
		if err != nil {
			return store{}, fmt.Errorf("entry %s: %w", alias, errKeyPassword)
		}
		key, err := x509.ParsePKCS8PrivateKey(entry.PrivateKey)
		if err != nil {
			return store{}, fmt.Errorf("entry %s: %w", alias, err)
		}
		s.keys = append(s.keys, key)
	}
	return s, nil
}

func decodePKCS12(content []byte, password string) (store, error) {
	// The library has one call for a store with a key, and another for one without.
	key, first, rest, keyErr := pkcs12.DecodeChain(content, password)
	if keyErr == nil {
		return store{certs: append(rest, first), keys: []crypto.PrivateKey{key}}, nil
	}
	if errors.Is(keyErr, pkcs12.ErrIncorrectPassword) {
		return store{}, errStorePassword
	}
	certs, err := pkcs12.DecodeTrustStore(content, password)
	if err != nil {
		return store{}, fmt.Errorf("expected a PKCS12 store with one key, or a trust store made by keytool: %w", keyErr)
	}
	return store{certs: certs}, nil
}

func (s *store) addCertificate(der []byte) error {
	cert, err := x509.ParseCertificate(der)
	if err == nil {
		s.certs = append(s.certs, cert)
	}
	return err
}

// identities pairs each key with its certificate and that certificate's issuers, which a store may hold in any order.
func (s store) identities() ([]tls.Certificate, error) {
	if len(s.keys) == 0 {
		return nil, errors.New("no private key found")
	}
	var identities []tls.Certificate
	for _, key := range s.keys {
		signer, ok := key.(crypto.Signer)
		if !ok {
			return nil, errors.New("the private key is not an RSA, ECDSA or Ed25519 key")
		}
		public := signer.Public().(interface{ Equal(crypto.PublicKey) bool })
		unused := slices.Clone(s.certs)
		next := slices.IndexFunc(unused, func(cert *x509.Certificate) bool { return public.Equal(cert.PublicKey) })
		if next < 0 {
			return nil, errors.New("no certificate matches the private key")
		}
		identity := tls.Certificate{PrivateKey: key, Leaf: unused[next]}
		for next >= 0 {
			cert := unused[next]
			identity.Certificate = append(identity.Certificate, cert.Raw)
			unused = slices.DeleteFunc(unused, cert.Equal)
			next = slices.IndexFunc(unused, func(issuer *x509.Certificate) bool { return cert.CheckSignatureFrom(issuer) == nil })
		}
		identities = append(identities, identity)
	}
	return identities, nil
}
