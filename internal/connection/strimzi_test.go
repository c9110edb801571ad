package connection

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func strimziConfig(t *testing.T, options string) string {
	return configFlag(t, "security.protocol=SASL_SSL", "sasl.mechanism=OAUTHBEARER", loginHandlerKey+"="+strimziHandler,
		"sasl.jaas.config="+kafkaOAuth+"OAuthBearerLoginModule required "+options+";")
}

func TestStrimziGrants(t *testing.T) {
	// Each token repeats the request for it.
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, password, _ := r.BasicAuth()
		_ = r.ParseForm()
		grant(w, id+":"+password+"|"+r.PostForm.Encode(), 60)
	}))
	defer server.Close()
	client := `oauth.client.id="id" oauth.token.endpoint.uri="` + server.URL + `" oauth.ssl.truststore.type="PEM" oauth.http.retries="3" ` +
		`oauth.ssl.truststore.location="` + file(t, encodePEM("CERTIFICATE", server.Certificate().Raw)) + `" `
	for options, want := range map[string]string{
		`oauth.client.secret="a+b" oauth.scope="x y" oauth.audience="kafka"`:        "id:a%2Bb|audience=kafka&grant_type=client_credentials&scope=x+y",
		`oauth.client.secret="s" oauth.client.credentials.grant.type="other"`:       "id:s|grant_type=other",
		`oauth.client.secret="s" oauth.refresh.token="r"`:                           "id:s|grant_type=refresh_token&refresh_token=r",
		`oauth.refresh.token.location="` + file(t, "r\n") + `"`:                     ":|client_id=id&grant_type=refresh_token&refresh_token=r",
		`oauth.password.grant.username="u" oauth.password.grant.password="p"`:       ":|client_id=id&grant_type=password&password=p&username=u",
		`oauth.client.assertion="jwt" oauth.client.assertion.type="t"`:              ":|client_assertion=jwt&client_assertion_type=t&client_id=id&grant_type=client_credentials",
		`oauth.client.secret="s" oauth.access.token="given"`:                        "given",
		`oauth.access.token="given" oauth.sasl.extension.pool="p" extension_no="n"`: "given\x01pool=p",
	} {
		require.Equal(t, bearer(want), firstMessage(t, mustLoad(t, strimziConfig(t, client+options))), options)
	}
	t.Setenv("OAUTH_CLIENT_SECRET", "env")
	require.Contains(t, firstMessage(t, mustLoad(t, strimziConfig(t, client+`oauth.client.secret="s"`))), "id:env|")
}

func TestStrimziTokenFileRotates(t *testing.T) {
	path := file(t, "old")
	settings := mustLoad(t, strimziConfig(t, `oauth.access.token.location="`+path+`"`))
	rewrite(t, path, "new\n")
	require.Equal(t, bearer("new"), firstMessage(t, settings))
}

func TestRefusedStrimziOptions(t *testing.T) {
	const endpoint = `oauth.token.endpoint.uri="http://127.0.0.1:1" `
	for options, want := range map[string]string{
		`oauth.client.id="id"`:                            "Strimzi's oauth.token.endpoint.uri",
		endpoint + `oauth.client.id="id"`:                 "or oauth.client.secret in sasl.jaas.config",
		endpoint + `oauth.refresh.token="` + secret + `"`: "oauth.client.id is missing",
		endpoint + `oauth.password.grant.username="u"`:    "needs oauth.password.grant.password",
		`oauth.access.token.location="absent"`:            "oauth.access.token.location: open absent",
	} {
		requireRefused(t, want, strimziConfig(t, options))
	}
	requireRefused(t, "the oauth.* options need "+loginHandlerKey, configFlag(t, "security.protocol=SASL_SSL", "sasl.mechanism=OAUTHBEARER",
		"sasl.jaas.config="+kafkaOAuth+"OAuthBearerLoginModule required "+endpoint+";"))
}

func TestKafkaExportersOAuthSettings(t *testing.T) {
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		id, _, _ := r.BasicAuth()
		grant(w, id+"|"+r.FormValue("scope"), 60)
	})
	t.Setenv(usernameEnv, "env")
	t.Setenv(passwordEnv, secret)
	args := []string{"--sasl.mechanism=oauthbearer", "--sasl.oauthbearer-token-url=" + endpoint, "--sasl.oauthbearer-scopes=a,b"}
	require.Equal(t, bearer("env|a b"), firstMessage(t, mustLoad(t, args...)))
	t.Setenv(tokenFileEnv, file(t, "from file"))
	require.Equal(t, bearer("from file"), firstMessage(t, mustLoad(t, args...)))
}
