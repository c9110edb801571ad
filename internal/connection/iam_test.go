package connection

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const mskServer = "--kafka.server=b-1.demo.abc123.c2.kafka.eu-west-1.amazonaws.com:9098" // never dialled

// verifyIAM stands in for MSK: it checks a login's Signature Version 4 without
// the SDK, and returns the access key id and the region that were signed.
func verifyIAM(t *testing.T, settings Settings, secretKey string) string {
	t.Helper()
	message := firstMessage(t, settings)
	host, query := "", url.Values{}
	if settings.SASL.Name() == "AWS_MSK_IAM" {
		var fields map[string]string
		require.NoError(t, json.Unmarshal([]byte(message), &fields))
		require.Equal(t, "2020_10_22", fields["version"])
		require.Equal(t, "broker.test", fields["host"])
		host = fields["host"]
		for name := range strings.FieldsSeq("Action X-Amz-Algorithm X-Amz-Credential X-Amz-Date X-Amz-Expires X-Amz-Security-Token X-Amz-SignedHeaders X-Amz-Signature") {
			if value, sent := fields[strings.ToLower(name)]; sent {
				query.Set(name, value)
			}
		}
	} else {
		token := strings.TrimSuffix(strings.TrimPrefix(message, "n,,\x01auth=Bearer "), "\x01\x01")
		signed := must(url.Parse(string(must(base64.RawURLEncoding.DecodeString(token)))))
		host, query = signed.Host, signed.Query()
		query.Del("User-Agent")
	}
	require.Equal(t, "kafka-cluster:Connect", query.Get("Action"))
	signature := query.Get("X-Amz-Signature")
	query.Del("X-Amz-Signature")

	id, scope, _ := strings.Cut(query.Get("X-Amz-Credential"), "/")
	request := fmt.Sprintf("GET\n/\n%s\nhost:%s\n\nhost\n%x", query.Encode(), host, sha256.Sum256(nil))
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", query.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(request)))
	key := []byte("AWS4" + secretKey)
	for _, part := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	require.Equal(t, fmt.Sprintf("%x", key), signature)
	require.True(t, strings.HasSuffix(scope, "/kafka-cluster/aws4_request"), scope)
	return id + " in " + strings.Split(scope, "/")[1]
}

func staticCredentials(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "STATIC")
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
}

func iamConfig(t *testing.T, options string) string {
	return configFlag(t, "security.protocol=SASL_SSL", "sasl.mechanism=AWS_MSK_IAM",
		"sasl.jaas.config="+mskIAM+"IAMLoginModule required "+options+";",
		"sasl.client.callback.handler.class="+mskIAM+"IAMClientCallbackHandler")
}

func TestIAMSpellingsAndRegions(t *testing.T) {
	staticCredentials(t)
	t.Setenv("AWS_REGION", "us-east-2")
	overOAuth := configFlag(t, "security.protocol=SASL_SSL", "sasl.mechanism=OAUTHBEARER",
		"sasl.jaas.config="+kafkaOAuth+"OAuthBearerLoginModule required;",
		"sasl.login.callback.handler.class="+mskIAMHandler, "sasl.client.callback.handler.class="+mskIAMHandler)
	for _, c := range []struct {
		args              []string
		mechanism, region string
	}{
		{[]string{iamConfig(t, ""), mskServer}, "AWS_MSK_IAM", "eu-west-1"},
		{[]string{overOAuth, mskServer}, "OAUTHBEARER", "eu-west-1"},
		{[]string{"--sasl.mechanism=aws_msk_iam"}, "AWS_MSK_IAM", "us-east-2"},
		{[]string{"--sasl.mechanism=awsiam", "--sasl.aws-region=ap-south-1", mskServer}, "OAUTHBEARER", "ap-south-1"},
	} {
		settings := mustLoad(t, c.args...)
		require.Equal(t, c.mechanism, settings.SASL.Name())
		require.Equal(t, "STATIC in "+c.region, verifyIAM(t, settings, secret))
	}
}

func TestIAMProfileRotates(t *testing.T) {
	profile := func(id string) string { return "[msk]\naws_access_key_id=" + id + "\naws_secret_access_key=" + secret }
	path := file(t, profile("OLD"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", path)
	settings := mustLoad(t, iamConfig(t, `awsProfileName="msk"`), mskServer)
	rewrite(t, path, "")
	require.Equal(t, "OLD in eu-west-1", verifyIAM(t, settings, secret))
	rewrite(t, path, profile("NEW"))
	require.Equal(t, "NEW in eu-west-1", verifyIAM(t, settings, secret))
}

func TestIAMRoles(t *testing.T) {
	// This STS names each key after the request for it.
	t.Setenv("AWS_ENDPOINT_URL_STS", serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>assumed</SecretAccessKey>
			<SessionToken>session</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></%[1]sResult></%[1]sResponse>`,
			r.FormValue("Action"), r.FormValue("RoleArn")+"+"+r.FormValue("ExternalId")+r.FormValue("WebIdentityToken"))
	}))
	t.Run("awsRoleArn", func(t *testing.T) {
		staticCredentials(t)
		settings := mustLoad(t, iamConfig(t, `awsRoleArn="role" awsRoleExternalId="external"`), mskServer)
		require.Equal(t, "role+external in eu-west-1", verifyIAM(t, settings, "assumed"))
	})
	t.Run("web identity", func(t *testing.T) {
		t.Setenv("AWS_ROLE_ARN", "role")
		t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", file(t, "jwt"))
		require.Equal(t, "role+jwt in eu-west-1", verifyIAM(t, mustLoad(t, "--sasl.mechanism=awsiam", mskServer), "assumed"))
	})
}

func TestIAMErrorShowsNoSecret(t *testing.T) {
	t.Setenv("AWS_CONFIG_FILE", file(t, "[default]\ncredential_process=echo "+secret))
	_, err := start(t.Context(), mustLoad(t, "--sasl.mechanism=aws_msk_iam", mskServer))
	require.ErrorContains(t, err, "no AWS credentials: credential_process failed")
	require.NotContains(t, err.Error(), secret)
}
