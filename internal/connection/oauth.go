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
	settings, err := l.oauthSettings()
	if err != nil {
		return nil, fmt.Errorf("sasl.jaas.config: %w", err)
	}
	var bearer bearerMechanism
	for _, option := range l.options.setKeys() {
		if name, isExtension := strings.CutPrefix(option, settings.extensionPrefix); isExtension {
			bearer.extensions += name + "=" + l.options[option] + separator
		}
	}
	endpoint, token, err := l.tokenOrigin(settings)
	switch {
	case err != nil:
		return nil, err
	case endpoint == nil:
		bearer.token = func(context.Context) (string, error) { return strings.TrimSpace(token), nil }
		return bearer, nil
	}
	tokens, err := l.newTokenClient(endpoint, settings)
	if err != nil {
		return nil, err
	}
	bearer.token, bearer.onRefusal = tokens.token, tokens.held.forget
	return bearer, nil
}

// oauthSettings are what the properties file says, in Kafka's words or in Strimzi's.
type oauthSettings struct {
	token, tokenURL      string
	id, idOption         string
	secret, secretOption string
	secretOptional       bool // the form proves who asks
	rawHeader            bool // the id and secret are not URL-encoded
	scope                string
	form                 url.Values // further fields of the request for a token
	tls                  properties // for the endpoint, apart from the brokers'
	extensionPrefix      string
}

func (l login) oauthSettings() (oauthSettings, error) {
	if strings.EqualFold(l.props[loginHandlerKey], strimziHandler) {
		return l.strimziSettings()
	}
	if l.options.firstSet(strimziPrefix) != "" {
		return oauthSettings{}, errors.New("the oauth.* options need " + loginHandlerKey + "=" + strimziHandler)
	}
	tokenURL := l.props["sasl.oauthbearer.token.endpoint.url"]
	return oauthSettings{
		tokenURL: tokenURL,
		id:       cmp.Or(l.props["sasl.oauthbearer.client.credentials.client.id"], l.options["clientId"]), idOption: "clientId",
		secret: cmp.Or(l.props["sasl.oauthbearer.client.credentials.client.secret"], l.options["clientSecret"]), secretOption: "clientSecret",
		rawHeader: tokenURL != "" && !strings.EqualFold(l.props["sasl.oauthbearer.header.urlencode"], "true"),
		scope:     cmp.Or(l.props["sasl.oauthbearer.scope"], l.options["scope"]),
		tls:       l.options, extensionPrefix: "extension_",
	}, nil
}

// tokenOrigin returns an endpoint or a token. Its errors leave the URL out, as that may hold a secret.
func (l login) tokenOrigin(inFile oauthSettings) (endpoint *url.URL, token string, err error) {
	fromFile := func(path string) (*url.URL, string, error) {
		token, err := l.files.readSecret(path)
		if err != nil {
			return nil, "", fmt.Errorf("OAuth token file: %w", err)
		}
		return nil, token, nil
	}
	address := cmp.Or(l.flags.tokenURL, os.Getenv(tokenURLEnv))
	switch path := cmp.Or(l.flags.tokenFile, os.Getenv(tokenFileEnv)); {
	case path != "": // A file wins over a URL, as in kafka_exporter.
		return fromFile(path)
	case address == "" && inFile.token != "":
		return nil, inFile.token, nil
	case address == "" && inFile.tokenURL == "":
		return nil, "", errors.New("OAUTHBEARER needs --sasl.oauthbearer-token-url, --sasl.oauthbearer-token-file, " +
			"sasl.oauthbearer.token.endpoint.url, or Strimzi's oauth.token.endpoint.uri")
	}
	switch endpoint, err := url.Parse(cmp.Or(address, inFile.tokenURL)); {
	case err != nil:
	case endpoint.User != nil:
		return nil, "", errors.New("the OAuth token URL must not hold a user or password: give them as client id and secret")
	case endpoint.Scheme == "file":
		return fromFile(cmp.Or(endpoint.Path, endpoint.Opaque))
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
