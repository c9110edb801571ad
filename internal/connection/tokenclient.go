package connection

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const tokenRequestTimeout = 10 * time.Second

// tokenClient gets OAuth tokens from an endpoint, and shares them between connections.
type tokenClient struct {
	config *clientcredentials.Config
	http   *http.Client
	host   string
	held   lease[string]
}

func (l login) newTokenClient(endpoint *url.URL, settings oauthSettings) (*tokenClient, error) {
	config := &clientcredentials.Config{
		TokenURL: endpoint.String(), EndpointParams: settings.form,
		Scopes: strings.Fields(cmp.Or(l.flags.scope, strings.ReplaceAll(l.flags.scopeList, ",", " "), settings.scope)),
	}
	var err error
	if settings.secretOptional && settings.secret == "" {
		config.ClientID, config.AuthStyle = settings.id, oauth2.AuthStyleInParams
	} else if config.ClientID, config.ClientSecret, err = l.credentials(oauthName, settings.idOption, settings.id, settings.secretOption, settings.secret); err != nil {
		return nil, err
	}
	if err := refuseUnsupported(settings.tls, protocol{tls: true}); err != nil {
		return nil, fmt.Errorf("sasl.jaas.config: %w", err)
	}
	tlsConfig, err := newTLSConfig(tlsFlags{}, settings.tls, l.files, l.warn)
	if err != nil {
		return nil, fmt.Errorf("sasl.jaas.config: %w", err)
	}
	var transport http.RoundTripper = &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig, DisableKeepAlives: true}
	if settings.rawHeader {
		transport = unescapedBasicAuth{transport, config.ClientID, config.ClientSecret}
	}
	return &tokenClient{
		config: config,
		http: &http.Client{
			Transport: transport,
			// A redirect could take the secret to another host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		host: endpoint.Host,
	}, nil
}

// unescapedBasicAuth sends the header as Kafka does by default. The oauth2 package URL-encodes both parts.
type unescapedBasicAuth struct {
	next       http.RoundTripper
	id, secret string
}

func (t unescapedBasicAuth) RoundTrip(req *http.Request) (*http.Response, error) {
	if _, _, inHeader := req.BasicAuth(); inHeader {
		req = req.Clone(req.Context())
		req.SetBasicAuth(t.id, t.secret)
	}
	return t.next.RoundTrip(req)
}

func (c *tokenClient) token(ctx context.Context) (string, error) {
	token, err := c.held.get(ctx, c.request)
	if errors.Is(err, context.DeadlineExceeded) {
		return "", c.explain(err)
	}
	return token, err
}

func (c *tokenClient) request() (string, time.Time, error) {
	ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), oauth2.HTTPClient, c.http), tokenRequestTimeout)
	defer cancel()
	token, err := c.config.Token(ctx)
	if err != nil {
		return "", time.Time{}, c.explain(err)
	}
	return token.AccessToken, token.Expiry, nil
}

// oauthErrorCodes are those of RFC 6749, section 5.2.
var oauthErrorCodes = []string{
	"invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "unsupported_grant_type", "invalid_scope",
}

// explain drops the URL and all that the server wrote, as either may hold the secret.
// It wraps nothing, so that a fault of the endpoint is not taken for one of a broker.
func (c *tokenClient) explain(err error) error {
	reason := "its answer is not an OAuth token response"
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		reason = fmt.Sprintf("it answered HTTP %d", refusal.Response.StatusCode)
		if slices.Contains(oauthErrorCodes, refusal.ErrorCode) {
			reason += " " + refusal.ErrorCode
		}
	} else if errors.Is(err, context.DeadlineExceeded) {
		reason = "it did not answer in time"
	} else if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		reason = untrusted.Error()
	} else if network, ok := errors.AsType[*net.OpError](err); ok {
		reason = network.Error()
	}
	return fmt.Errorf("no OAuth token from %s: %s", c.host, reason)
}
