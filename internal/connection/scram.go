package connection

import (
	"context"

	"github.com/segmentio/kafka-go/sasl"
	franzsasl "github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

var scramVariants = map[string]func(scram.Auth) franzsasl.Mechanism{
	scram256Name: scram.Auth.AsSha256Mechanism, scram512Name: scram.Auth.AsSha512Mechanism,
}

func isSCRAM(mechanism string) bool { return scramVariants[mechanism] != nil }

// scramMechanism stands in for kafka-go's, which normalises passwords with SASLprep.
// Kafka does not, so a password with a character like ² would never match.
type scramMechanism struct{ franzsasl.Mechanism }

func (m scramMechanism) Start(ctx context.Context) (sasl.StateMachine, []byte, error) {
	session, first, err := m.Authenticate(ctx, "")
	return scramSession{session}, first, err
}

type scramSession struct{ franzsasl.Session }

func (s scramSession) Next(_ context.Context, challenge []byte) (bool, []byte, error) {
	return s.Challenge(challenge)
}
