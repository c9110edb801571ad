package kafka

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/proctest"
)

// says is a mechanism that sends these messages. The fake broker takes them for PLAIN.
type says []string

func (says) Name() string { return "PLAIN" }

func (s says) Start(context.Context) (sasl.StateMachine, []byte, error) {
	return new(s[1:]), []byte(s[0]), nil
}

func (s *says) Next(context.Context, []byte) (bool, []byte, error) {
	if len(*s) == 0 {
		return true, nil, nil
	}
	next := (*s)[0]
	*s = (*s)[1:]
	return false, []byte(next), nil
}

// loginError is what a request gets from a broker that answers one kind of request so. An error closes the connection.
func loginError(t *testing.T, mechanism sasl.Mechanism, key kmsg.Key, answer func(kmsg.Request) (kmsg.Response, error)) error {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("PLAIN", "user", "right"))
	require.NoError(t, err)
	defer cluster.Close()
	cluster.ControlKey(int16(key), func(req kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		resp, err := answer(req)
		if resp != nil {
			resp.SetVersion(req.GetVersion())
		}
		return resp, err, resp != nil || err != nil
	})
	broker := NewBroker(cluster.ListenAddrs()[0], "", Security{SASL: mechanism}, new(Meter))
	defer broker.Close()
	return request(broker, MetadataOf(), 20*time.Second)
}

func refuse(reason string) kmsg.Response {
	return &kmsg.SASLAuthenticateResponse{ErrorCode: kerr.SaslAuthenticationFailed.Code, ErrorMessage: &reason}
}

func TestARefusedLoginKeepsItsReasonAndNoSecret(t *testing.T) {
	const token = "eyJhbGciOi.eyJzdWIiOiJleHAifQ.c2lnbmF0dXJl"
	password := says{"\x00exporter\x00hunter2"}
	for _, c := range []struct {
		sent         says
		reason, want string
	}{
		{password, "[0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f]: Too many connects", "the broker says: Too many connects"},
		{password, "exporter:hunter2 is locked\r\n\x1b[0m", "the broker says: exporter:[hidden] is locked [0m"},
		{password, strings.Repeat("é", 5000), "the broker says: " + strings.Repeat("é", maxReasonLength)},
		{password, " ", "SASL_AUTHENTICATION_FAILED, with no reason given: check the username, password or token"},
		{says{"\x00exporter\x00a b\tc"}, "not a b\tc", "the broker says: not [hidden]"},
		{says{"n,,\x01auth=Bearer " + token + "\x01\x01", "\x01"}, "token " + token[:20] + "... has expired", "the broker says: token [hidden]... has expired"},
		{says{"n,,n=exporter,r=abc", "c=biws,r=abc,p=cHJvb2Zwcm9vZg=="}, "bad proof cHJvb2Zwcm9vZg==", "the broker says: bad proof [hidden]"},
		{says{`{"host":"b-1.example","x-amz-security-token":"FwoGZXIvYXdz","x-amz-signature":"0123456789abcdef"}`},
			"b-1.example: FwoGZXIvYXdz 0123456789abcdef", "the broker says: b-1.example: [hidden] [hidden]"},
	} {
		err := loginError(t, c.sent, kmsg.SASLAuthenticate, func(req kmsg.Request) (kmsg.Response, error) {
			if string(req.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes) != c.sent[len(c.sent)-1] {
				return &kmsg.SASLAuthenticateResponse{}, nil
			}
			return refuse(c.reason), nil
		})
		require.EqualError(t, err, "SASL PLAIN authentication failed: "+c.want)
	}
}

func TestOtherEndsOfALoginAreNotBlamedOnThePassword(t *testing.T) {
	login := plain.Mechanism{Username: "user", Password: "right"}
	always := func(resp kmsg.Response, err error) func(kmsg.Request) (kmsg.Response, error) {
		return func(kmsg.Request) (kmsg.Response, error) { return resp, err }
	}
	require.ErrorIs(t, loginError(t, login, kmsg.SASLAuthenticate, always(nil, errors.New("hang up"))), errClosedAtLogin)
	require.EqualError(t, loginError(t, login, kmsg.SASLHandshake, always(&kmsg.SASLHandshakeResponse{
		ErrorCode: kerr.UnsupportedSaslMechanism.Code, SupportedMechanisms: []string{"GSSAPI", "SCRAM-SHA-512"},
	}, nil)), "the listener does not offer SASL PLAIN, only GSSAPI, SCRAM-SHA-512")
	require.ErrorIs(t, loginError(t, login, kmsg.ApiVersions, always(&kmsg.ApiVersionsResponse{
		ApiKeys: []kmsg.ApiVersionsResponseApiKey{{ApiKey: int16(kmsg.Vote)}},
	}, nil)), errController)
}

type ticketed struct {
	plain.Mechanism
	dropped *atomic.Bool
}

func (m ticketed) DropTickets() bool {
	m.dropped.Store(true)
	return true
}

func TestAStaleTicketCostsNoRequest(t *testing.T) {
	login := ticketed{plain.Mechanism{Username: "user", Password: "right"}, new(atomic.Bool)}
	require.NoError(t, loginError(t, login, kmsg.SASLAuthenticate, func(kmsg.Request) (kmsg.Response, error) {
		if login.dropped.Load() {
			return nil, nil
		}
		return refuse("stale"), nil
	}))
}

type stalled struct{ says }

func (stalled) Start(ctx context.Context) (sasl.StateMachine, []byte, error) {
	<-ctx.Done()
	return nil, nil, ctx.Err()
}

func TestASilentIssuerIsNotTakenForASilentBroker(t *testing.T) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("PLAIN", "user", "right"))
	require.NoError(t, err)
	defer cluster.Close()
	broker := NewBroker(cluster.ListenAddrs()[0], "", Security{SASL: stalled{}}, new(Meter))
	defer broker.Close()
	proctest.Eventually(t, time.Minute, func() error {
		err := request(broker, MetadataOf(), 50*time.Millisecond)
		require.ErrorIs(t, err, ErrNoAnswer)
		if strings.Contains(err.Error(), "from the KDC") {
			return nil
		}
		return err
	})
}
