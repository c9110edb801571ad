package connection

import (
	"bytes"
	"context"
	"encoding/binary"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
	"github.com/stretchr/testify/require"
)

// Logins are tested against a real KDC in e2e. These tests are of the files.

func useKDC(t *testing.T, addr string) {
	t.Setenv("KRB5_CONFIG", file(t, "[libdefaults]\ndefault_realm = A.TEST\ndns_lookup_kdc = false\n[realms]\nA.TEST = {\nkdc = "+addr+"\n}\n"))
	t.Setenv("KRB5CCNAME", filepath.Join(t.TempDir(), "absent"))
}

func keytabOf(t testing.TB, keyType int32, names ...string) []byte {
	keys := keytab.New()
	for version, name := range names {
		require.NoError(t, keys.AddEntry(name, "A.TEST", secret, time.Unix(1, 0), uint8(version+1), keyType))
	}
	return must(keys.Marshal())
}

// alicesTicketCache is version 4 of MIT's format, with one renewable ticket that no KDC issued.
func alicesTicketCache() []byte {
	const name, life = "alice", time.Hour
	out := bytes.NewBuffer([]byte{5, 4, 0, 0})
	write := func(values ...any) {
		for _, value := range values {
			if text, isText := value.(string); isText {
				value = append(binary.BigEndian.AppendUint32(nil, uint32(len(text))), text...)
			}
			_ = binary.Write(out, binary.BigEndian, value)
		}
	}
	tgt := messages.Ticket{TktVNO: 5, Realm: "A.TEST", SName: grantingService("A.TEST").parts()}
	end := int32(time.Now().Add(life).Unix())
	write([]int32{1, 1}, "A.TEST", name, []int32{1, 1}, "A.TEST", name, []int32{1, 2}, "A.TEST", "krbtgt", "A.TEST")
	write(int16(etypeID.AES128_CTS_HMAC_SHA1_96), strings.Repeat("k", 16), []int32{0, 0, end, end + 3600}, int8(0), []int32{0, 0, 0})
	write(string(must(tgt.Marshal())), "")
	return out.Bytes()
}

func kerberosConfig(t *testing.T, options string) string {
	return configFlag(t, "security.protocol=SASL_PLAINTEXT", "sasl.kerberos.service.name=svc", "sasl.kerberos.kinit.cmd=/usr/bin/kinit",
		"sasl.jaas.config="+kerberosModule+" required "+options+";")
}

func gssapiOf(settings Settings) *gssapiMechanism {
	return settings.SASL.(*reloadingMechanism).mechanisms.current().(*gssapiMechanism)
}

func TestWhoLogsInAndWithWhat(t *testing.T) {
	useKDC(t, "127.0.0.1:1")
	keys, cache := file(t, keytabOf(t, etypeID.AES256_CTS_HMAC_SHA1_96, "app/host", "app/host")), file(t, alicesTicketCache())
	t.Setenv("KRB5CCNAME", "FILE:"+cache)
	password := "--sasl.password-file=" + file(t, secret)
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{kerberosConfig(t, `useKeyTab=true keyTab="`+keys+`" principal="app/host@A.TEST" useTicketCache=true`)}, "app/host@A.TEST keytab svc"},
		{[]string{kerberosConfig(t, `useTicketCache=true serviceName=jaas`), password}, "alice@A.TEST cache jaas"},
		{[]string{kerberosConfig(t, `principal=bob`), password}, "bob@A.TEST password svc"},
		{[]string{"--sasl.mechanism=gssapi"}, "alice@A.TEST cache kafka"},
		{[]string{"--sasl.mechanism=gssapi", "--sasl.keytab-path=" + keys, "--sasl.service-name=flag", password}, "app/host@A.TEST keytab flag"},
		{[]string{"--sasl.mechanism=gssapi", "--sasl.keytab-path=" + keys, "--sasl.kerberos-auth-type=userAuth", "--sasl.username=bob", password}, "bob@A.TEST password kafka"},
	} {
		mechanism, with := gssapiOf(mustLoad(t, c.args...)), "cache"
		if a := mechanism.account; a.keytab != nil {
			with = "keytab"
			require.Len(t, a.keytab.Entries, 1)
			require.EqualValues(t, 2, a.keytab.Entries[0].KVNO)
		} else if a.password != "" {
			with = "password"
		}
		require.Equal(t, c.want, mechanism.account.String()+" "+with+" "+mechanism.service)
	}
}

func TestRefusedKerberosSettings(t *testing.T) {
	useKDC(t, "127.0.0.1:1")
	two := keytabOf(t, etypeID.AES256_CTS_HMAC_SHA1_96, "a", "b")
	withKeys := func(content []byte) string { return `useKeyTab=true keyTab="` + file(t, content) + `" ` }
	withCache := func(name string) string { return `useTicketCache=true ticketCache="` + name + `" ` }
	for options, want := range map[string]string{
		"":                                 "no keytab (--sasl.keytab-path, or keyTab in sasl.jaas.config), no password, and no usable ticket cache",
		`keyTab="k"`:                       "keyTab has no effect without useKeyTab=true",
		`useKeyTab=true keyTab="absent"`:   "the Kerberos keytab: open absent",
		withKeys(two):                      "holds a@A.TEST, b@A.TEST: choose one",
		withKeys(two) + "principal=c":      "has no key for c@A.TEST: it holds a@A.TEST, b@A.TEST",
		withKeys(two[:len(two)-9]):         "is not a keytab, or is empty or cut short",
		withCache(file(t, two)):            "not a ticket cache",
		withCache("KEYRING:persistent:0"):  "a KEYRING: cache cannot be read",
		"principal=a@B.TEST password=some": "names no KDC for the realm B.TEST",

		withKeys(keytabOf(t, etypeID.RC4_HMAC, "a")):              "has no AES key for a@A.TEST",
		withCache(file(t, alicesTicketCache())) + "principal=bob": "is for alice@A.TEST, not bob@A.TEST",
	} {
		requireRefused(t, want, kerberosConfig(t, options))
	}
	for flag, want := range map[string]string{
		"--sasl.kerberos-auth-type=keytabAuth": "needs --sasl.keytab-path",
		"--sasl.kerberos-auth-type=userAuth":   "GSSAPI needs --sasl.username",
		"--sasl.kerberos-auth-type=keytab":     "use keytabAuth or userAuth",
		"--sasl.kerberos-config-path=absent":   "KRB5_CONFIG): open absent",
	} {
		requireRefused(t, want, "--sasl.mechanism=gssapi", flag)
	}
	whole := alicesTicketCache()
	for i := range whole {
		_, _, err := decodeTicketCache(whole[:i])
		require.Error(t, err, "cut at %d", i)
	}
}

func TestKrb5ConfAsDistributionsShipIt(t *testing.T) {
	dir := t.TempDir()
	rewrite(t, filepath.Join(dir, "site.conf"), "[realms]\nB.TEST =\n{\n kdc = [::1]\n}\n[libdefaults]\ndefault_realm = B.TEST")
	rewrite(t, filepath.Join(dir, "site.conf.bak"), "[libdefaults]\nnot read")
	conf, err := readKrb5Conf(files{}, file(t, strings.ReplaceAll(byteOrderMark+`# A comment
includedir `+dir+`
includedir /absent/krb5.conf.d/
[libdefaults]
	default_realm = A.TEST
	dns_canonicalize_hostname = fallback
	dns_lookup_kdc = No
	permitted_enctypes = aes256-cts, aes128-cts
[realms]
	A.TEST = {
		kdc = one.a.test # the first
		auth_to_local = RULE:[2:$1@$0](.{2}@A)s/@.*//
		auth_to_local_names = {
			kdc = root
		}
		; kdc = old.a.test
		kdc=two.a.test:750
	}
[domain_realm]
	.a.test = A.TEST
	b.a.test = B.TEST
`, "\n", "\r\n")))
	require.NoError(t, err)
	require.Equal(t, "B.TEST", conf.setting("default_realm"))
	require.Equal(t, []string{"one.a.test:88", "two.a.test:750"}, conf.kdcs("A.TEST"))
	require.Equal(t, []string{"[::1]:88"}, conf.kdcs("B.TEST"))
	require.Len(t, conf.forClient().Realms, 2)
	require.False(t, conf.forClient().LibDefaults.DNSLookupKDC)
	for host, want := range map[string]string{"k.a.test": "A.TEST", "k.x.a.test": "A.TEST", "b.a.test": "B.TEST", "k.b.a.test": "B.TEST", "a.test": ""} {
		require.Equal(t, want, conf.realmOf(host), host)
	}

	_, err = readKrb5Conf(files{}, file(t, "[libdefaults]\ndefault_realm A.TEST"))
	require.ErrorContains(t, err, "line 2: expected name = value")
	loop := file(t, "")
	rewrite(t, loop, "include "+loop)
	_, err = readKrb5Conf(files{}, loop)
	require.ErrorContains(t, err, "included more than")
}

func TestASilentKDCDelaysALoginOnlyAsLongAsItsCaller(t *testing.T) {
	silent := must(net.ListenPacket("udp", "127.0.0.1:0"))
	defer silent.Close()
	useKDC(t, silent.LocalAddr().String())
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := start(ctx, mustLoad(t, kerberosConfig(t, "principal=a password="+secret)))
	require.EqualError(t, err, "no Kerberos ticket: no KDC of A.TEST answered in time")
}

func TestRenewalEndsWithItsSettings(t *testing.T) {
	useKDC(t, "127.0.0.1:1")
	require.NoError(t, os.WriteFile(os.Getenv("KRB5CCNAME"), alicesTicketCache(), 0o600))
	dropped := weak.Make(gssapiOf(mustLoad(t, "--sasl.mechanism=gssapi")).account)
	runtime.GC()
	require.Nil(t, dropped.Value())
}

func TestABrokerMustSignWithTheSessionKey(t *testing.T) {
	key := func(letter string) types.EncryptionKey {
		return types.EncryptionKey{KeyType: etypeID.AES128_CTS_HMAC_SHA1_96, KeyValue: []byte(strings.Repeat(letter, 16))}
	}
	offer := gssapi.WrapToken{Flags: 1, EC: 12, Payload: []byte{1, 0, 0, 0}}
	require.NoError(t, offer.SetCheckSum(key("a"), keyusage.GSSAPI_ACCEPTOR_SEAL))
	_, _, err := (&gssapiSession{key: key("a")}).Next(t.Context(), must(offer.Marshal()))
	require.NoError(t, err)
	_, _, err = (&gssapiSession{key: key("b")}).Next(t.Context(), must(offer.Marshal()))
	require.ErrorContains(t, err, "wrong signature")
}
