package connection

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/hmac"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
)

// The structures of RFC 7292. Go's libraries for it fail a whole store over one certificate that
// crypto/x509 rejects, and over a password that the store does not need.
type (
	pfx struct {
		Version int
		Safes   contentInfo
		MAC     pfxMAC `asn1:"optional"`
	}
	pfxMAC struct {
		Digest struct {
			Algorithm pkix.AlgorithmIdentifier
			Value     []byte
		}
		Salt       []byte
		Iterations int `asn1:"optional,default:1"`
	}
	// contentInfo is also the start of a bag, and a certificate in its bag.
	contentInfo struct {
		Type    asn1.ObjectIdentifier
		Content asn1.RawValue `asn1:"tag:0,explicit"`
	}
	encryptedSafe struct {
		Version int
		Info    struct {
			Type      asn1.ObjectIdentifier
			Algorithm pkix.AlgorithmIdentifier
			Data      []byte `asn1:"tag:0"`
		}
	}
)

const (
	oidEncryptedSafe   = "1.2.840.113549.1.7.6"
	oidKeyBag          = "1.2.840.113549.1.12.10.1.1"
	oidEncryptedKeyBag = "1.2.840.113549.1.12.10.1.2"
	oidCertificateBag  = "1.2.840.113549.1.12.10.1.3"
	oidPBMAC1          = "1.2.840.113549.1.5.14"
)

var errNotPKCS12 = errors.New("expected a PKCS12 store: this one is cut short, or is a bare DER certificate or key, which openssl turns into PEM")

// unmarshal reports whether der begins with a value of that shape.
func unmarshal(der []byte, into any) bool {
	_, err := asn1.Unmarshal(der, into)
	return err == nil
}

func decodePKCS12(content []byte, password string, keyPassword *string) (store, error) {
	var (
		file   pfx
		signed []byte
		safes  []contentInfo
	)
	if bytes.HasPrefix(content, []byte{0x30, 0x80}) { // a sequence of indefinite length
		return store{}, errors.New("the PKCS12 store is in BER, as Bouncy Castle writes it: copy it to a new one with keytool -importkeystore")
	}
	if !unmarshal(content, &file) || !unmarshal(file.Safes.Content.Bytes, &signed) || !unmarshal(signed, &safes) {
		return store{}, errNotPKCS12
	}
	// As in Java, nothing is checked without a password, or in a store that was saved without one.
	if password != "" && file.MAC.Digest.Value != nil {
		if err := file.MAC.verify(signed, password); err != nil {
			return store{}, err
		}
	}
	var s store
	for _, safe := range safes {
		bags, err := openSafe(safe, password)
		if err != nil {
			return store{}, err
		}
		for _, bag := range bags {
			if err := s.addBag(bag, password, keyPassword); err != nil {
				return store{}, err
			}
		}
	}
	return s, nil
}

func (m pfxMAC) verify(signed []byte, password string) error {
	algorithm := m.Digest.Algorithm
	var pbmac1 struct{ KDF, MAC pkix.AlgorithmIdentifier }
	isPBMAC1 := algorithm.Algorithm.String() == oidPBMAC1 && unmarshal(algorithm.Parameters.FullBytes, &pbmac1)
	if isPBMAC1 {
		algorithm = pbmac1.MAC
	}
	hash, known := hashes[algorithm.Algorithm.String()]
	if !known {
		return unsupportedAlgorithm(algorithm)
	}
	var key []byte
	var err error
	if isPBMAC1 {
		key, err = deriveKey(pbmac1.KDF, password, hash.Size())
	} else {
		key, err = pkcs12KDF(hash, forMAC, bmpString(password), pbeParameters{m.Salt, m.Iterations}, hash.Size())
	}
	if err != nil {
		return err
	}
	mac := hmac.New(hash.New, key)
	mac.Write(signed)
	if !hmac.Equal(mac.Sum(nil), m.Digest.Value) {
		return errStorePassword
	}
	return nil
}

func openSafe(safe contentInfo, password string) (bags []contentInfo, err error) {
	var (
		der       []byte
		encrypted encryptedSafe
	)
	if safe.Type.String() == oidEncryptedSafe && unmarshal(safe.Content.Bytes, &encrypted) {
		der, err = decrypt(encrypted.Info.Algorithm, encrypted.Info.Data, password)
	} else if !unmarshal(safe.Content.Bytes, &der) {
		err = errNotPKCS12
	}
	switch {
	case errors.Is(err, errKeyPassword):
		return nil, errStorePassword
	case err == nil && !unmarshal(der, &bags):
		return nil, errNotPKCS12
	}
	return bags, err
}

func (s *store) addBag(bag contentInfo, password string, keyPassword *string) (err error) {
	var key crypto.PrivateKey
	switch kind := bag.Type.String(); {
	case kind == oidCertificateBag:
		var certificate contentInfo
		var der []byte
		if !unmarshal(bag.Content.Bytes, &certificate) || !unmarshal(certificate.Content.Bytes, &der) {
			return errNotPKCS12
		}
		s.addCertificate(der)
	case keyPassword == nil:
	case kind == oidKeyBag:
		key, err = parsePKCS8(bag.Content.Bytes)
	case kind == oidEncryptedKeyBag:
		// keytool puts every key under the store's password, whatever key password it is given.
		if key, err = decryptKey(bag.Content.Bytes, password); errors.Is(err, errKeyPassword) {
			key, err = decryptKey(bag.Content.Bytes, cmp.Or(*keyPassword, password))
		}
	}
	if err == nil && key != nil {
		s.keys = append(s.keys, key)
	}
	return err
}
