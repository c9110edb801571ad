package connection

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func grant(w http.ResponseWriter, token string, seconds int) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"access_token":%q,"expires_in":%d}`, token, seconds)
}

func clientCredentials(t *testing.T, endpoint string) []string {
	return []string{"--sasl.mechanism=oauthbearer", "--sasl.oauthbearer-token-url=" + endpoint,
		"--sasl.username=id", "--sasl.password-file=" + file(t, secret)}
}

func bearer(token string) string { return "n,,\x01auth=Bearer " + token + "\x01\x01" }

func TestTokenFileRotates(t *testing.T) {
	path := file(t, "old\n")
	byFlag := mustLoad(t, "--sasl.mechanism=OAuthBearer", "--sasl.oauthbearer-token-file="+path)
	byURL := mustLoad(t, configFlag(t, "security.protocol=SASL_SSL", "sasl.mechanism=OAUTHBEARER", "sasl.oauthbearer.token.endpoint.url=file://"+path))
	for _, step := range []struct{ content, want string }{{"", "old"}, {"new\n", "new"}} {
		rewrite(t, path, step.content)
		require.Equal(t, bearer(step.want), firstMessage(t, byFlag))
		require.Equal(t, bearer(step.want), firstMessage(t, byURL))
	}
}

func TestClientCredentialsFromProperties(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, password, _ := r.BasicAuth()
		grant(w, strings.Join([]string{id, password, r.FormValue("scope"), r.FormValue("grant_type")}, "|"), 60)
	}))
	defer server.Close()
	message := func(extra ...string) string {
		return firstMessage(t, mustLoad(t, configFlag(t, append(extra, "security.protocol=SASL_SSL", "sasl.mechanism=OAUTHBEARER",
			"sasl.oauthbearer.token.endpoint.url="+server.URL,
			"sasl.login.callback.handler.class="+kafkaOAuth+"OAuthBearerLoginCallbackHandler",
			"sasl.jaas.config="+kafkaOAuth+`OAuthBearerLoginModule required clientId="id" clientSecret="a+b" scope="x y" extension_pool="p" \`,
			`ssl.truststore.location="`+file(t, encodePEM("CERTIFICATE", server.Certificate().Raw))+`";`)...)))
	}
	require.Equal(t, "n,,\x01auth=Bearer id|a+b|x y|client_credentials\x01pool=p\x01\x01", message())
	require.Contains(t, message("sasl.oauthbearer.header.urlencode=true"), "id|a%2Bb|")
	require.Contains(t, message("sasl.oauthbearer.client.credentials.client.id=i2",
		"sasl.oauthbearer.client.credentials.client.secret=s2", "sasl.oauthbearer.scope=z"), "i2|s2|z|")
}

func TestTokenIsSharedUntilRefused(t *testing.T) {
	var granted atomic.Int32
	t.Setenv(tokenURLEnv, serve(t, func(w http.ResponseWriter, _ *http.Request) { grant(w, fmt.Sprint(granted.Add(1)), 3600) }))
	settings := mustLoad(t, clientCredentials(t, "")...)
	require.Equal(t, bearer("1"), firstMessage(t, settings))

	session, message, err := settings.SASL.Start(t.Context())
	require.NoError(t, err)
	require.Equal(t, bearer("1"), string(message))
	done, reply, err := session.Next(t.Context(), []byte(`{"status":"invalid_token"}`))
	require.NoError(t, err)
	require.False(t, done)
	require.Equal(t, "\x01", string(reply))
	_, _, err = session.Next(t.Context(), nil)
	require.ErrorContains(t, err, "refused")

	require.Equal(t, bearer("2"), firstMessage(t, settings))
}

func TestSlowRenewalDelaysNoLogin(t *testing.T) {
	var requests atomic.Int32
	release := make(chan struct{})
	settings := mustLoad(t, clientCredentials(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			grant(w, "old", 3)
			return
		}
		select {
		case <-release:
			grant(w, "new", 3600)
		case <-t.Context().Done():
		}
	}))...)
	for requests.Load() < 2 {
		require.Equal(t, bearer("old"), firstMessage(t, settings))
		time.Sleep(20 * time.Millisecond)
	}

	// Once the old token is about to expire, a login waits, but only as long as its caller does.
	time.Sleep(1500 * time.Millisecond)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := start(ctx, settings)
	require.ErrorContains(t, err, "did not answer in time")

	close(release)
	require.Equal(t, bearer("new"), firstMessage(t, settings))
	require.EqualValues(t, 2, requests.Load())
}

func TestTokenErrorsShowNoSecret(t *testing.T) {
	answer := func(status int, body string) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Location", "/"+secret)
			w.WriteHeader(status)
			fmt.Fprint(w, strings.ReplaceAll(body, "SECRET", secret))
		})
	}
	closed := httptest.NewServer(nil)
	closed.Close()
	for endpoint, want := range map[string]string{
		answer(401, `{"error":"invalid_client","error_description":"SECRET"}`): "it answered HTTP 401 invalid_client",
		answer(400, `{"error":"SECRET"}`):                                      "it answered HTTP 400",
		answer(307, "SECRET"):                                                  "it answered HTTP 307",
		answer(200, `{"expires_in":"SECRET"}`):                                 "not an OAuth token response",
		closed.URL:                                                             "connection refused",
	} {
		_, err := start(t.Context(), mustLoad(t, clientCredentials(t, endpoint+"/?key="+secret)...))
		require.ErrorContains(t, err, "no OAuth token from "+must(url.Parse(endpoint)).Host)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), secret)
	}
	requireRefused(t, "must not hold a user or password", clientCredentials(t, "https://id:"+secret+"@idp.test/")...)
	requireRefused(t, "is not a valid", clientCredentials(t, "https://id:"+secret+"/@idp.test/")...)
	requireRefused(t, "is not a valid", clientCredentials(t, "idp.test/"+secret)...)
}
