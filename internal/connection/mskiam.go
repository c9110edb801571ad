package connection

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/segmentio/kafka-go/sasl"
)

const userAgent = "kafka_txn_exporter"

// mskSigner makes both of MSK's logins from one presigned URL. It is itself the mechanism AWS_MSK_IAM.
type mskSigner struct {
	credentials aws.CredentialsProvider
	region      string
}

func (s mskSigner) presign(ctx context.Context, host string) (*url.URL, error) {
	credentials, err := s.credentials.Retrieve(ctx)
	// These errors wrap nothing, so that a fault of AWS is not taken for one of a broker.
	if _, quotesOutput := errors.AsType[*processcreds.ProviderError](err); quotesOutput {
		return nil, errors.New("no AWS credentials: credential_process failed, or printed no valid credentials")
	} else if err != nil {
		return nil, errors.New("no AWS credentials: " + err.Error())
	}
	query := url.Values{"Action": {"kafka-cluster:Connect"}, "X-Amz-Expires": {"900"}}
	request := &http.Request{Method: http.MethodGet, Header: http.Header{}, URL: &url.URL{Scheme: "https", Host: host, Path: "/", RawQuery: query.Encode()}}
	signed, _, err := v4.NewSigner().PresignHTTP(ctx, credentials, request, fmt.Sprintf("%x", sha256.Sum256(nil)), "kafka-cluster", s.region, time.Now())
	if err != nil {
		return nil, err
	}
	return url.Parse(signed)
}

// token is the login for OAUTHBEARER.
func (s mskSigner) token(ctx context.Context) (string, error) {
	signed, err := s.presign(ctx, "kafka."+s.region+".amazonaws.com")
	if err != nil {
		return "", err
	}
	signed.RawQuery += "&User-Agent=" + userAgent
	return base64.RawURLEncoding.EncodeToString([]byte(signed.String())), nil
}

func (mskSigner) Name() string { return iamName }

func (s mskSigner) Start(ctx context.Context) (sasl.StateMachine, []byte, error) {
	signed, err := s.presign(ctx, sasl.MetadataFromContext(ctx).Host)
	if err != nil {
		return nil, nil, err
	}
	fields := map[string]string{"version": "2020_10_22", "host": signed.Host, "user-agent": userAgent}
	for name, values := range signed.Query() {
		fields[strings.ToLower(name)] = values[0]
	}
	message, err := json.Marshal(fields)
	return s, message, err
}

// Next is only reached once the broker has accepted the login.
func (mskSigner) Next(context.Context, []byte) (bool, []byte, error) { return true, nil, nil }
