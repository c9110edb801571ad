package connection

import (
	"bytes"
	"cmp"
	"crypto"
	_ "crypto/md5" // for crypto.MD5
	"crypto/pbkdf2"
	_ "crypto/sha256" // for crypto.SHA224 and SHA256
	_ "crypto/sha512" // for crypto.SHA384 and SHA512
	"crypto/x509/pkix"
	"fmt"
	"slices"

	"golang.org/x/crypto/scrypt"
)

const (
	oidPBKDF2 = "1.2.840.113549.1.5.12"
	oidScrypt = "1.3.6.1.4.1.11591.4.11"

	// maxIterations is Java's limit. Without one, a damaged file could take hours to refuse.
	maxIterations = 5_000_000
	// maxScryptWork is N * r * p at 128 MiB. OpenSSL stops at a quarter of that.
	maxScryptWork = 1 << 20
	// A MAC under a very short key would pass with any password (RFC 9579).
	minKeySize, maxKeySize = 16, 256
)

var (
	// hashes are keyed by their own OIDs, and by those of their HMACs.
	hashes = map[string]crypto.Hash{
		"1.3.14.3.2.26": crypto.SHA1, "1.2.840.113549.2.7": crypto.SHA1,
		"2.16.840.1.101.3.4.2.4": crypto.SHA224, "1.2.840.113549.2.8": crypto.SHA224,
		"2.16.840.1.101.3.4.2.1": crypto.SHA256, "1.2.840.113549.2.9": crypto.SHA256,
		"2.16.840.1.101.3.4.2.2": crypto.SHA384, "1.2.840.113549.2.10": crypto.SHA384,
		"2.16.840.1.101.3.4.2.3": crypto.SHA512, "1.2.840.113549.2.11": crypto.SHA512,
	}
	errTooCostly = fmt.Errorf("the password takes more work than %d iterations, which is the limit", maxIterations)
)

type pbeParameters struct {
	Salt       []byte
	Iterations int
}

// deriveKey is the first half of PBES2 and of PBMAC1. The parameters may override the size.
func deriveKey(kdf pkix.AlgorithmIdentifier, password string, size int) ([]byte, error) {
	var iterated struct {
		Salt       []byte
		Iterations int
		Size       int                      `asn1:"optional"`
		HMAC       pkix.AlgorithmIdentifier `asn1:"optional"`
	}
	var costly struct {
		Salt    []byte
		N, R, P int32
	}
	switch oid, parameters := kdf.Algorithm.String(), kdf.Parameters.FullBytes; {
	case oid == oidScrypt && unmarshal(parameters, &costly) && min(costly.R, costly.P) > 0:
		if float64(costly.N)*float64(costly.R)*float64(costly.P) > maxScryptWork {
			return nil, errTooCostly
		}
		return scrypt.Key([]byte(password), costly.Salt, int(costly.N), int(costly.R), int(costly.P), size)
	case oid != oidPBKDF2 || !unmarshal(parameters, &iterated):
		return nil, unsupportedAlgorithm(kdf)
	case iterated.Size != 0 && (iterated.Size < minKeySize || iterated.Size > maxKeySize):
		return nil, fmt.Errorf("a derived key of %d bytes is not supported", iterated.Size)
	case iterated.Iterations > maxIterations:
		return nil, errTooCostly
	}
	hash := crypto.SHA1
	if named := iterated.HMAC.Algorithm; named != nil {
		if hash = hashes[named.String()]; hash == 0 {
			return nil, unsupportedAlgorithm(iterated.HMAC)
		}
	}
	return pbkdf2.Key(hash.New, password, iterated.Salt, iterated.Iterations, cmp.Or(iterated.Size, size))
}

// rehash is PBKDF1.
func rehash(hash crypto.Hash, data []byte, iterations int) ([]byte, error) {
	if iterations > maxIterations {
		return nil, errTooCostly
	}
	state, sum := hash.New(), make([]byte, 0, hash.Size())
	for range max(iterations, 1) {
		state.Reset()
		state.Write(data)
		data = state.Sum(sum)
	}
	return data, nil
}

// What pkcs12KDF can derive.
const (
	forKey byte = 1
	forIV  byte = 2
	forMAC byte = 3
)

// nullPassword stands, as in Java, for the empty password as Windows encodes it: with no terminator.
const nullPassword = "\x00"

func bmpString(password string) []byte {
	if password == nullPassword {
		return nil
	}
	return append(utf16BE(password), 0, 0)
}

// pkcs12KDF is that of RFC 7292, appendix B.2.
func pkcs12KDF(hash crypto.Hash, purpose byte, password []byte, salted pbeParameters, size int) (key []byte, err error) {
	blockSize := hash.New().BlockSize()
	fillBlocks := func(pattern []byte) []byte {
		return bytes.Repeat(pattern, blockSize)[:(len(pattern)+blockSize-1)/blockSize*blockSize]
	}
	input := slices.Concat(fillBlocks(salted.Salt), fillBlocks(password))
	for len(key) < size {
		digest, err := rehash(hash, slices.Concat(fillBlocks([]byte{purpose}), input), salted.Iterations)
		if err != nil {
			return nil, err
		}
		key = append(key, digest...)
		// Each block grows by the digest plus one, as big-endian numbers.
		addend := fillBlocks(digest)
		for block := range slices.Chunk(input, blockSize) {
			carry := 1
			for i := range slices.Backward(block) {
				carry += int(block[i]) + int(addend[i])
				block[i], carry = byte(carry), carry>>8
			}
		}
	}
	return key[:size], nil
}
