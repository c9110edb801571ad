package connection

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"crypto/subtle"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unicode/utf16"

	"github.com/twmb/franz-go/pkg/kbin"
)

var (
	jksMagic   = []byte{0xfe, 0xed, 0xfe, 0xed}
	jceksMagic = []byte{0xce, 0xce, 0xce, 0xce}

	errDamagedJKS = errors.New("damaged JKS store: it is cut short, or was copied as text")
)

// decodeJKS reads version 2 of the format, which every JDK since 1.2 writes. Go's libraries
// for it take only Latin-1 passwords, or insist on one where Java does not.
func decodeJKS(content []byte, password string, keyPassword *string) (store, error) {
	const keyEntry, trustedEntry = 1, 2
	r := kbin.Reader{Src: content[len(jksMagic):]}
	if r.Int32() != 2 {
		return store{}, errDamagedJKS
	}
	var s store
	readCertificate := func() {
		_ = r.String() // the type, X.509
		s.addCertificate(r.Bytes())
	}
	protectedKeys := map[string][]byte{}
	for entries := r.Int32(); entries > 0; entries-- {
		kind, alias, _ := r.Int32(), r.String(), r.Int64()
		switch kind {
		case trustedEntry:
			readCertificate()
		case keyEntry:
			protectedKeys[alias] = r.Bytes()
			for chain := r.Int32(); chain > 0 && r.Ok(); chain-- {
				readCertificate()
			}
		default:
			return store{}, errDamagedJKS
		}
	}
	body, digest := content[:len(content)-len(r.Src)], r.Span(sha1.Size)
	switch {
	case !r.Ok():
		return store{}, errDamagedJKS
	case password != "" && !bytes.Equal(digest, sha1Of(utf16BE(password), []byte("Mighty Aphrodite"), body)):
		return store{}, errStorePassword
	case keyPassword == nil:
		return s, nil
	}
	for _, alias := range sortedKeys(protectedKeys) {
		der, err := unprotectJKSKey(protectedKeys[alias], utf16BE(cmp.Or(*keyPassword, password)))
		if err != nil {
			return store{}, fmt.Errorf("entry %q: %w", alias, err)
		}
		key, err := parsePKCS8(der)
		if err != nil {
			return store{}, fmt.Errorf("entry %q: %w", alias, err)
		}
		s.keys = append(s.keys, key)
	}
	return s, nil
}

// unprotectJKSKey undoes Sun's scheme: a salt, the key under a chain of SHA-1 digests, and a check.
func unprotectJKSKey(protected, password []byte) ([]byte, error) {
	var info encryptedKey
	if _, err := asn1.Unmarshal(protected, &info); err != nil || len(info.Data) < 2*sha1.Size {
		return nil, errDamagedJKS
	}
	end := len(info.Data) - sha1.Size
	pad, key, check := info.Data[:sha1.Size], slices.Clone(info.Data[sha1.Size:end]), info.Data[end:]
	for part := range slices.Chunk(key, sha1.Size) {
		pad = sha1Of(password, pad)
		subtle.XORBytes(part, part, pad)
	}
	if !bytes.Equal(check, sha1Of(password, key)) {
		return nil, errKeyPassword
	}
	return key, nil
}

func sha1Of(parts ...[]byte) []byte {
	sum := sha1.Sum(slices.Concat(parts...))
	return sum[:]
}

// utf16BE is a password as Java's stores hash it.
func utf16BE(text string) (encoded []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = binary.BigEndian.AppendUint16(encoded, unit)
	}
	return encoded
}
