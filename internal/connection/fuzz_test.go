package connection

import (
	"crypto/x509"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/stretchr/testify/require"
	"software.sslmate.com/src/go-pkcs12"
)

// requireSmall fails if reading a file takes memory out of all proportion to it.
func requireSmall(t *testing.T, content []byte, read func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	read()
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(4<<20+1000*len(content)))
}

// FuzzStore gives no store password, so that no digest keeps the damage from the parsers.
func FuzzStore(f *testing.F) {
	ca := issue("ca", nil)
	client := issue("client", ca)
	f.Add(jks(f, secret, secret, ca, client))
	f.Add([]byte(client.certPEM() + client.keyPEM() + client.encryptedKeyPEM(secret)))
	for _, encoder := range []*pkcs12.Encoder{pkcs12.Passwordless, pkcs12.LegacyRC2.WithIterations(1), pkcs12.Modern2026.WithIterations(1)} {
		f.Add(must(encoder.Encode(client.key, client.cert, []*x509.Certificate{ca.cert}, "")))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		requireSmall(t, content, func() {
			read, err := decodeStore(content, "", new(secret))
			if err == nil {
				_, _ = read.identities()
			}
		})
	})
}

func FuzzKerberosFiles(f *testing.F) {
	f.Add(alicesTicketCache())
	f.Add(keytabOf(f, etypeID.AES256_CTS_HMAC_SHA1_96, "a", "a"))
	f.Add([]byte("[libdefaults]\ndefault_realm = A\n[realms]\nA = {\nkdc = [::1]:88\n}\n[domain_realm]\n.a = A\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		path := file(t, strings.ReplaceAll(string(content), "include", "")) // An include could name any file of this machine.
		requireSmall(t, content, func() {
			_, _, _ = decodeTicketCache(content)
			_ = new(account).useKeytab(files{}, path)
			if conf, err := readKrb5Conf(files{}, path); err == nil {
				conf.forClient()
			}
		})
	})
}

func TestADamagedCountInATicketCacheTakesNoMemory(t *testing.T) {
	whole := alicesTicketCache()
	for i := range whole {
		damaged := slices.Clone(whole)
		damaged[i] = 0x7f
		requireSmall(t, damaged, func() { _, _, _ = decodeTicketCache(damaged) })
	}
}
