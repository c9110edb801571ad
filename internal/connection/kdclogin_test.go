package connection

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/stretchr/testify/require"
)

func TestOnlyARefusedSecretWaitsForItsNextTry(t *testing.T) {
	for answer, want := range map[error]int{errKerberosSecret: 3, errors.New("no KDC answers"): 180} {
		synctest.Test(t, func(t *testing.T) {
			var g kdcLogin
			tries := 0
			for range 180 {
				_, err := g.get(func() (ticket, error) {
					tries++
					return ticket{}, answer
				})
				require.ErrorIs(t, err, answer)
				time.Sleep(time.Minute)
			}
			require.Equal(t, want, tries)
		})
	}
}

func TestAKDCLoginIsForOneSecretAtOneKDC(t *testing.T) {
	useKDC(t, "127.0.0.1:1")
	of := func(options string) *kdcLogin {
		return kdcLoginOf(gssapiOf(mustLoad(t, kerberosConfig(t, options))).account)
	}
	ofKeys := func(keyType int32) *kdcLogin {
		return of(`useKeyTab=true keyTab="` + file(t, keytabOf(t, keyType, "a")) + `"`)
	}
	first := of("principal=a password=one")
	require.Same(t, first, of("principal=a password=one serviceName=other"))
	require.NotSame(t, first, of("principal=a password=two"))
	require.NotSame(t, first, of("principal=b password=one"))
	require.NotSame(t, ofKeys(etypeID.AES128_CTS_HMAC_SHA1_96), ofKeys(etypeID.AES256_CTS_HMAC_SHA1_96))
	useKDC(t, "127.0.0.1:2")
	require.NotSame(t, first, of("principal=a password=one"))
}
