package kafkatest

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
)

//go:embed ExternalAuthorizer.java
var externalAuthorizer []byte

// ThrownOnACLs is in a broker's log once for each time that the authorizer of a Policy threw.
const ThrownOnACLs = "at ExternalAuthorizer.acls("

// Policy is access control that lives outside Kafka, as with MSK's IAM or Ranger. It starts by allowing everything.
type Policy struct{ dir string }

// WithPolicy is WithAuthorizer, but with an authorizer that follows the returned policy.
func WithPolicy(t testing.TB, users ...string) (Options, Policy) {
	classes, policy := t.TempDir(), Policy{t.TempDir()}
	source := filepath.Join(classes, "ExternalAuthorizer.java")
	require.NoError(t, os.WriteFile(source, externalAuthorizer, 0o600))
	out, err := exec.Command("javac", "-proc:none", "-cp", classPath(t, Version), source).CombinedOutput()
	require.NoError(t, err, "%s", out)

	opts := WithAuthorizer(users...)
	opts.Plugins = []string{classes}
	opts.Properties["authorizer.class.name"] = "ExternalAuthorizer"
	opts.Properties["external.policy.dir"] = policy.dir
	return opts, policy
}

// Deny refuses a user everything on one resource, until the test ends.
func (p Policy) Deny(t testing.TB, user string, kind kmsg.ACLResourceType, name string) {
	p.set(t, user+" "+kind.String()+" "+name)
}

// ThrowOnACLs makes the authorizer throw on DescribeAcls, until the test ends. Otherwise it lists no ACLs.
func (p Policy) ThrowOnACLs(t testing.TB) { p.set(t, "throw") }

func (p Policy) set(t testing.TB, rule string) {
	path := filepath.Join(p.dir, rule)
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	t.Cleanup(func() { require.NoError(t, os.Remove(path)) })
}
