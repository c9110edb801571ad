package connection

import (
	"context"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/xdg-go/scram"
)

var scramHashes = map[string]scram.HashGeneratorFcn{scram256Name: scram.SHA256, scram512Name: scram.SHA512}

func isSCRAM(mechanism string) bool { return scramHashes[mechanism] != nil }

// scramMechanism stands in for kafka-go's, which normalises passwords with SASLprep.
// Kafka does not, so a password with a character like ² would never match.
type scramMechanism struct {
	name   string
	client *scram.Client
}

func newSCRAM(name, username, password string) (sasl.Mechanism, error) {
	client, err := scramHashes[name].NewClientUnprepped(username, password, "")
	return scramMechanism{name, client}, err
}

func (m scramMechanism) Name() string { return m.name }

func (m scramMechanism) Start(ctx context.Context) (sasl.StateMachine, []byte, error) {
	session := scramSession{m.client.NewConversation()}
	_, first, err := session.Next(ctx, nil)
	return session, first, err
}

type scramSession struct{ conversation *scram.ClientConversation }

func (s scramSession) Next(_ context.Context, challenge []byte) (bool, []byte, error) {
	response, err := s.conversation.Step(string(challenge))
	return s.conversation.Done(), []byte(response), err
}
