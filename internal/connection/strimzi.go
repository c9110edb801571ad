package connection

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
)

const (
	strimziHandler = "io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler"
	strimziPrefix  = "oauth."
)

// strimziSettings picks the grant in Strimzi's order. The options that are not read here only
// tune its timing, its metrics, or the name that the client logs for itself.
func (l login) strimziSettings() (oauthSettings, error) {
	var unusable error
	// A variable, like OAUTH_CLIENT_SECRET, overrides the JAAS line, as in Strimzi.
	lookUp := func(name string) (value string, set bool) {
		key := strimziPrefix + name
		variable := strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
		if value, set = os.LookupEnv(variable); !set {
			value, set = l.options[key]
			return value, set
		}
		if l.oneOfSeveral {
			unusable = cmp.Or(unusable, fmt.Errorf("%s would apply to every cluster that uses Strimzi's handler: unset it, and give %s in sasl.jaas.config", variable, key))
		}
		return strings.TrimRight(value, "\r\n"), true
	}
	option := func(name string) string {
		value, _ := lookUp(name)
		return value
	}
	valueOrFile := func(name string) string {
		path := option(name + ".location")
		if path == "" {
			return option(name)
		}
		value, err := l.files.readSecret(path)
		if err != nil && unusable == nil {
			unusable = fmt.Errorf("%s%s.location: %w", strimziPrefix, name, err)
		}
		return value
	}
	s := oauthSettings{
		token: valueOrFile("access.token"), tokenURL: option("token.endpoint.uri"), scope: option("scope"),
		id: option("client.id"), idOption: strimziPrefix + "client.id",
		secret: option("client.secret"), secretOption: strimziPrefix + "client.secret",
		secretOptional: true, form: url.Values{}, tls: properties{}, extensionPrefix: strimziPrefix + "sasl.extension.",
	}
	for _, key := range []string{
		"ssl.truststore.location", "ssl.truststore.certificates", "ssl.truststore.password", "ssl.truststore.type", "ssl.endpoint.identification.algorithm",
	} {
		if value, set := lookUp(key); set {
			s.tls[key] = value
		}
	}
	if audience := option("audience"); audience != "" {
		s.form.Set("audience", audience)
	}
	s.form.Set("grant_type", cmp.Or(option("client.credentials.grant.type"), "client_credentials"))

	refreshToken, username, assertion := valueOrFile("refresh.token"), option("password.grant.username"), valueOrFile("client.assertion")
	password, assertionType := option("password.grant.password"), option("client.assertion.type")
	switch {
	case unusable != nil || s.token != "":
		return s, unusable
	case refreshToken != "":
		s.form.Set("grant_type", "refresh_token")
		s.form.Set("refresh_token", refreshToken)
	case username != "":
		if password == "" {
			return s, errors.New("oauth.password.grant.username needs oauth.password.grant.password")
		}
		s.form.Set("grant_type", "password")
		s.form.Set("username", username)
		s.form.Set("password", password)
	case assertion != "" && s.secret == "":
		s.form.Set("client_assertion", assertion)
		s.form.Set("client_assertion_type", cmp.Or(assertionType, "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"))
	default:
		s.secretOptional = false
	}
	if s.secretOptional && s.id == "" {
		return s, errors.New(s.idOption + " is missing")
	}
	return s, nil
}
