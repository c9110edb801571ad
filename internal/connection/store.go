package connection

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"slices"
)

// store is the content of a key store or trust store, in any format.
type store struct {
	certs   []*x509.Certificate
	keys    []crypto.PrivateKey
	skipped []error // why each certificate that is not in certs could not be parsed
}

var errStorePassword = errors.New("the store's password is wrong or missing")

func readStore(fs files, path, password string, keyPassword *string) (store, error) {
	content, err := fs.read(path)
	if err != nil {
		return store{}, err
	}
	return decodeStore(content, password, keyPassword)
}

// decodeStore goes by content, not by the declared type, as Java does: keytool writes PKCS12
// even to a file named .jks. A nil keyPassword asks for the certificates alone.
func decodeStore(content []byte, password string, keyPassword *string) (store, error) {
	switch {
	case bytes.HasPrefix(content, jksMagic):
		return decodeJKS(content, password, keyPassword)
	case bytes.HasPrefix(content, jceksMagic):
		return store{}, errors.New("a JCEKS store is not supported: convert it with keytool -importkeystore -deststoretype PKCS12")
	case pemMarker.Match(content):
		return decodePEM(content, keyPassword)
	case bytes.HasPrefix(content, []byte{0x30}): // an ASN.1 sequence
		s, err := decodePKCS12(content, password, keyPassword)
		if errors.Is(err, errUnsupportedAlgorithm) {
			err = fmt.Errorf("%w: copy the store to a new one with keytool -importkeystore", err)
		}
		return s, err
	}
	return store{}, errors.New("not a JKS, PKCS12 or PEM store")
}

var oidMLDSA = []string{"2.16.840.1.101.3.4.3.17", "2.16.840.1.101.3.4.3.18", "2.16.840.1.101.3.4.3.19"}

// parsePKCS8 also takes an ML-DSA key as OpenSSL writes it, with its expansion beside the seed (RFC 9881). Go wants the seed alone.
func parsePKCS8(der []byte) (crypto.PrivateKey, error) {
	var info struct {
		Version   int
		Algorithm pkix.AlgorithmIdentifier
		Key       []byte
	}
	if !unmarshal(der, &info) {
		return nil, errors.New("the private key is damaged, or is not PKCS#8")
	}
	var both struct{ Seed, Expanded []byte }
	if slices.Contains(oidMLDSA, info.Algorithm.Algorithm.String()) && unmarshal(info.Key, &both) {
		// Neither can fail on what was just parsed.
		info.Key, _ = asn1.MarshalWithParams(both.Seed, "tag:0")
		der, _ = asn1.Marshal(info)
	}
	return x509.ParsePKCS8PrivateKey(der)
}

// addCertificate passes over one that Go cannot parse, because Java's own roots have included such.
func (s *store) addCertificate(der []byte) {
	if cert, err := x509.ParseCertificate(der); err != nil {
		s.skipped = append(s.skipped, err)
	} else {
		s.certs = append(s.certs, cert)
	}
}

// withSkipped adds to a message the certificates that might have made the difference.
func (s store) withSkipped(message string) string {
	if len(s.skipped) == 0 {
		return message
	}
	return fmt.Sprintf("%s (%d that Go cannot parse left out: %v)", message, len(s.skipped), s.skipped[0])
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
			return nil, errors.New("the private key is not an RSA, ECDSA, Ed25519 or ML-DSA key")
		}
		public := signer.Public().(interface{ Equal(crypto.PublicKey) bool })
		unused := slices.Clone(s.certs)
		next := slices.IndexFunc(unused, func(cert *x509.Certificate) bool { return public.Equal(cert.PublicKey) })
		if next < 0 {
			return nil, errors.New(s.withSkipped("no certificate matches the private key"))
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
