package connection

import (
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	pemMarker = regexp.MustCompile(`\s*(-----(?:BEGIN|END) [A-Z0-9 ]+-----)\s*`)

	errKeyPassword = errors.New("ssl.key.password is wrong or missing")
)

// convertKey names a scheme that Kafka's client reads too. Java 17 cannot read PBES2, which is OpenSSL's default.
const convertKey = "convert it with openssl pkcs8 -topk8 -v1 PBE-SHA1-3DES"

func readPEM(fs files, path string) (store, error) {
	content, err := fs.read(path)
	if err != nil {
		return store{}, err
	}
	return decodePEM(content, nil)
}

func readPEMPair(fs files, certPath, keyPath, keyPassword string) (store, error) {
	pair, err := readPEM(fs, certPath)
	if err != nil {
		return store{}, err
	}
	content, err := fs.read(keyPath)
	if err != nil {
		return store{}, err
	}
	withKey, err := decodePEM(content, &keyPassword)
	pair.keys = withKey.keys
	return pair, err
}

// decodePEM also takes PEM on one line, which is what a properties file makes of it.
// A nil keyPassword asks for the certificates alone.
func decodePEM(text []byte, keyPassword *string) (store, error) {
	markers := len(pemMarker.FindAllIndex(text, -1))
	if markers == 0 {
		return store{}, errors.New("no PEM data found")
	}
	var s store
	for block, rest := pem.Decode(pemMarker.ReplaceAll(text, []byte("\n$1\n"))); block != nil; block, rest = pem.Decode(rest) {
		markers -= 2
		switch {
		case block.Type == "CERTIFICATE":
			s.addCertificate(block.Bytes)
		case strings.HasSuffix(block.Type, "PRIVATE KEY") && keyPassword != nil:
			key, err := decodePEMKey(block, *keyPassword)
			if err != nil {
				return store{}, err
			}
			s.keys = append(s.keys, key)
		}
	}
	// pem.Decode passes over a bad block in silence.
	if markers != 0 {
		return store{}, errors.New("a PEM block is damaged or cut short")
	}
	return s, nil
}

func decodePEMKey(block *pem.Block, password string) (crypto.PrivateKey, error) {
	if block.Headers["DEK-Info"] != "" {
		return nil, errors.New("the key is encrypted in OpenSSL's old format, not PKCS#8: " + convertKey)
	}
	switch block.Type {
	case "RSA PRIVATE KEY":
		return x509.ParsePKCS1PrivateKey(block.Bytes)
	case "EC PRIVATE KEY":
		return x509.ParseECPrivateKey(block.Bytes)
	case "ENCRYPTED PRIVATE KEY":
		key, err := decryptKey(block.Bytes, password)
		if errors.Is(err, errUnsupportedAlgorithm) {
			err = fmt.Errorf("the key is encrypted, and %w: %s", err, convertKey)
		}
		return key, err
	}
	return parsePKCS8(block.Bytes)
}
