package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/segmentio/kafka-go/sasl"
)

var mskRegion = regexp.MustCompile(`\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com(?:\.cn)?:\d+$`)

// iam signs in to MSK with the AWS SDK's default credentials, which are fetched at the first login.
func (l login) iam(name string, servers []string) (sasl.Mechanism, error) {
	region := l.flags.awsRegion
	if match := mskRegion.FindStringSubmatch(servers[0]); region == "" && match != nil {
		region = match[1]
	}
	// The SDK reads this optional file once. Reading it here has a change reload the SDK.
	_, _ = l.files.read(cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), config.DefaultSharedCredentialsFilename()))

	renewEarly := func(options *aws.CredentialsCacheOptions) { options.ExpiryWindow = time.Minute }
	cfg, err := config.LoadDefaultConfig(context.Background(), config.WithRegion(region),
		config.WithSharedConfigProfile(l.options["awsProfileName"]), config.WithCredentialsCacheOptions(renewEarly))
	if err != nil {
		return nil, fmt.Errorf("AWS configuration: %w", err)
	}
	if cfg.Region == "" {
		return nil, errors.New("the broker's name shows no AWS region: set --sasl.aws-region or AWS_REGION")
	}
	if role := l.options["awsRoleArn"]; role != "" {
		client := sts.NewFromConfig(cfg, func(options *sts.Options) { options.Region = cmp.Or(l.options["awsStsRegion"], cfg.Region) })
		cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(client, role, func(options *stscreds.AssumeRoleOptions) {
			options.RoleSessionName = cmp.Or(l.options["awsRoleSessionName"], "kafka_txn_exporter")
			if id := l.options["awsRoleExternalId"]; id != "" {
				options.ExternalID = &id
			}
		}), renewEarly)
	}
	signer := mskSigner{cfg.Credentials, cfg.Region}
	if name == iamName {
		return signer, nil
	}
	return bearerMechanism{token: signer.token}, nil
}
