package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/segmentio/kafka-go/sasl"
)

func (l login) oauth() (sasl.Mechanism, error) {
	var bearer bearerMechanism
	for _, option := range l.options.setKeys() {
		if name, isExtension := strings.CutPrefix(option, "extension_"); isExtension {
			bearer.extensions += name + "=" + l.options[option] + separator
		}
	}
	endpoint, tokenFile, err := l.tokenOrigin()
	if err != nil {
		return nil, err
	}
	if endpoint != nil {
		tokens, err := l.newTokenClient(endpoint)
		if err != nil {
			return nil, err
		}
		bearer.token, bearer.onRefusal = tokens.token, tokens.held.forget
		return bearer, nil
	}
	token, err := l.files.readSecret(tokenFile)
	if err != nil {
		return nil, fmt.Errorf("OAuth token file: %w", err)
	}
	bearer.token = func(context.Context) (string, error) { return strings.TrimSpace(token), nil }
	return bearer, nil
}

// tokenOrigin returns an endpoint or a file. Its errors leave the URL out, as that may hold a secret.
func (l login) tokenOrigin() (endpoint *url.URL, file string, err error) {
	// A file wins over a URL, as in kafka_exporter.
	if file := cmp.Or(l.flags.tokenFile, os.Getenv(tokenFileEnv)); file != "" {
		return nil, file, nil
	}
	address := cmp.Or(l.flags.tokenURL, os.Getenv(tokenURLEnv), l.props["sasl.oauthbearer.token.endpoint.url"])
	if address == "" {
		return nil, "", errors.New("OAUTHBEARER needs --sasl.oauthbearer-token-url, --sasl.oauthbearer-token-file or sasl.oauthbearer.token.endpoint.url")
	}
	switch endpoint, err := url.Parse(address); {
	case err != nil:
	case endpoint.User != nil:
		return nil, "", errors.New("the OAuth token URL must not hold a user or password: give them as client id and secret")
	case endpoint.Scheme == "file":
		return nil, cmp.Or(endpoint.Path, endpoint.Opaque), nil
	case (endpoint.Scheme == "https" || endpoint.Scheme == "http") && endpoint.Host != "":
		return endpoint, "", nil
	}
	return nil, "", errors.New("the OAuth token URL is not a valid https://, http:// or file: URL")
}

// separator ends each field of an OAUTHBEARER message (RFC 7628).
const separator = "\x01"

// bearerMechanism is OAUTHBEARER, which kafka-go lacks.
type bearerMechanism struct {
	token      func(context.Context) (string, error)
	onRefusal  func() // may be nil
	extensions string
}

func (bearerMechanism) Name() string { return oauthName }

func (m bearerMechanism) Start(ctx context.Context) (sasl.StateMachine, []byte, error) {
	token, err := m.token(ctx)
	if err != nil {
		return nil, nil, err
	}
	return &bearerSession{onRefusal: m.onRefusal}, []byte("n,," + separator + "auth=Bearer " + token + separator + m.extensions + separator), nil
}

type bearerSession struct {
	onRefusal func()
	refused   bool
}

// Next acknowledges a refusal, on which the broker fails the login as it does for a wrong password.
func (s *bearerSession) Next(_ context.Context, challenge []byte) (bool, []byte, error) {
	switch {
	case s.refused:
		return false, nil, errors.New("the broker refused the OAuth token")
	case len(challenge) == 0:
		return true, nil, nil
	}
	s.refused = true
	if s.onRefusal != nil {
		s.onRefusal()
	}
	return false, []byte(separator), nil
}
