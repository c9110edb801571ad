package connection

import (
	"crypto"
	"crypto/aes"
	"crypto/cipher"
	"crypto/des"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
)

// encryptedKey is PKCS#8's EncryptedPrivateKeyInfo.
type encryptedKey struct {
	Algorithm pkix.AlgorithmIdentifier
	Data      []byte
}

type blockCipher struct {
	keySize int
	new     func(key []byte) (cipher.Block, error)
}

const oidPBES2 = "1.2.840.113549.1.5.13"

// The ciphers by OID. All are used in CBC mode.
var (
	pbes2Ciphers = map[string]blockCipher{
		"2.16.840.1.101.3.4.1.2":  {16, aes.NewCipher},
		"2.16.840.1.101.3.4.1.22": {24, aes.NewCipher},
		"2.16.840.1.101.3.4.1.42": {32, aes.NewCipher},
		"1.2.840.113549.3.7":      {24, des.NewTripleDESCipher},
	}
	pkcs12Ciphers = map[string]blockCipher{
		"1.2.840.113549.1.12.1.3": {24, des.NewTripleDESCipher},
		"1.2.840.113549.1.12.1.5": {16, newRC2},
		"1.2.840.113549.1.12.1.6": {5, newRC2},
	}
	pbes1Hashes = map[string]crypto.Hash{"1.2.840.113549.1.5.3": crypto.MD5, "1.2.840.113549.1.5.10": crypto.SHA1} // with DES

	errUnsupportedAlgorithm = errors.New("is not supported")
)

func unsupportedAlgorithm(algorithm pkix.AlgorithmIdentifier) error {
	return fmt.Errorf("the algorithm %s %w", algorithm.Algorithm, errUnsupportedAlgorithm)
}

func decryptKey(der []byte, password string) (crypto.PrivateKey, error) {
	var key encryptedKey
	if !unmarshal(der, &key) {
		return nil, errors.New("the encrypted key is damaged")
	}
	plain, err := decrypt(key.Algorithm, key.Data, password)
	if err != nil {
		return nil, err
	}
	return parsePKCS8(plain)
}

// decrypt opens a DER value under one of the password schemes of RFC 8018 and RFC 7292.
func decrypt(scheme pkix.AlgorithmIdentifier, data []byte, password string) ([]byte, error) {
	block, iv, err := cipherFor(scheme, password)
	if err != nil {
		return nil, err
	}
	if len(iv) != block.BlockSize() || len(data)%len(iv) != 0 {
		return nil, errors.New("the encrypted data is damaged")
	}
	plain := make([]byte, len(data))
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(plain, data)
	var value asn1.RawValue
	padding, err := asn1.Unmarshal(plain, &value)
	if err != nil || value.Tag != asn1.TagSequence || len(padding) == 0 || int(padding[len(padding)-1]) != len(padding) {
		if password == "" {
			return decrypt(scheme, data, nullPassword)
		}
		return nil, errKeyPassword
	}
	return value.FullBytes, nil
}

func cipherFor(scheme pkix.AlgorithmIdentifier, password string) (block cipher.Block, iv []byte, err error) {
	var (
		oid, parameters = scheme.Algorithm.String(), scheme.Parameters.FullBytes
		pbes2           struct{ KDF, Cipher pkix.AlgorithmIdentifier }
		salted          pbeParameters
		kind            blockCipher
		key             []byte
	)
	switch {
	case oid == oidPBES2 && unmarshal(parameters, &pbes2):
		if kind = pbes2Ciphers[pbes2.Cipher.Algorithm.String()]; kind.new == nil {
			return nil, nil, unsupportedAlgorithm(pbes2.Cipher)
		}
		iv = pbes2.Cipher.Parameters.Bytes
		key, err = deriveKey(pbes2.KDF, password, kind.keySize)
	case pkcs12Ciphers[oid].new != nil && unmarshal(parameters, &salted):
		kind = pkcs12Ciphers[oid]
		if key, err = pkcs12KDF(crypto.SHA1, forKey, bmpString(password), salted, kind.keySize); err == nil {
			iv, err = pkcs12KDF(crypto.SHA1, forIV, bmpString(password), salted, des.BlockSize)
		}
	case pbes1Hashes[oid] != 0 && unmarshal(parameters, &salted):
		kind = blockCipher{des.BlockSize, des.NewCipher}
		if key, err = rehash(pbes1Hashes[oid], append([]byte(password), salted.Salt...), salted.Iterations); err == nil {
			key, iv = key[:des.BlockSize], key[des.BlockSize:2*des.BlockSize]
		}
	default:
		err = unsupportedAlgorithm(scheme)
	}
	if err != nil {
		return nil, nil, err
	}
	block, err = kind.new(key)
	return block, iv, err
}
