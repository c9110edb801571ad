package kafkatest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/proctest"
)

// The realms of a KDC. Realm has the services, and trusts OtherRealm.
const (
	Realm      = "KAFKA.TEST"
	OtherRealm = "PEOPLE.TEST"
)

// ClockSkew is how long after its end a ticket is still taken. Kerberos' default is five minutes.
const ClockSkew = 4 * time.Second

// KDC is MIT Kerberos' server, on loopback.
type KDC struct {
	*proctest.Process
	// Config is the path of a krb5.conf for it. It names no DNS server and no other host.
	Config string

	dir string
}

// StartKDC runs a KDC until the test ends.
func StartKDC(t testing.TB) *KDC {
	dir, addr := t.TempDir(), proctest.FreeAddr(t)
	k := &KDC{Config: filepath.Join(dir, "krb5.conf"), dir: dir}
	client := fmt.Sprintf(`[libdefaults]
  default_realm = %[1]s
  dns_lookup_kdc = false
  dns_lookup_realm = false
  clockskew = %.0[2]f
[domain_realm]
  localhost = %[1]s
[realms]
`, Realm, ClockSkew.Seconds())
	server := fmt.Sprintf("[kdcdefaults]\n kdc_listen = %[1]s\n kdc_tcp_listen = %[1]s\n[logging]\n kdc = STDERR\n[realms]\n", addr)
	for _, realm := range []string{Realm, OtherRealm} {
		client += fmt.Sprintf("  %s = {\n    kdc = %s\n  }\n", realm, addr)
		server += fmt.Sprintf(" %s = {\n database_name = %[2]s\n key_stash_file = %[2]s.stash\n max_renewable_life = 1h\n"+
			" supported_enctypes = aes256-cts:normal aes256-sha2:normal\n}\n", realm, filepath.Join(dir, realm))
	}
	require.NoError(t, os.WriteFile(k.Config, []byte(client), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kdc.conf"), []byte(server), 0o600))
	for _, realm := range []string{Realm, OtherRealm} {
		k.run(t, "", "kdb5_util", "-r", realm, "-P", "master", "create", "-s")
		k.Admin(t, realm, "addprinc -pw trust krbtgt/"+Realm+"@"+OtherRealm)
	}
	k.Process = proctest.Start(t, k.command(t, "krb5kdc", "-n", "-r", Realm, "-r", OtherRealm))
	k.Await(func() error { return proctest.Listening(addr) })
	return k
}

func (k *KDC) command(t testing.TB, program string, args ...string) *exec.Cmd {
	path, err := exec.LookPath(program)
	if err != nil {
		path, err = exec.LookPath("/usr/sbin/" + program)
	}
	require.NoError(t, err, "tests of Kerberos need Debian's krb5-kdc, krb5-admin-server and krb5-user")
	cmd := exec.Command(path, args...)
	cmd.Env = append(os.Environ(), "KRB5_CONFIG="+k.Config, "KRB5_KDC_PROFILE="+filepath.Join(k.dir, "kdc.conf"))
	return cmd
}

func (k *KDC) run(t testing.TB, input, program string, args ...string) {
	t.Helper()
	cmd := k.command(t, program, args...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s %s: %s", program, args, out)
}

// Admin runs one of kadmin's commands, which is split at spaces.
func (k *KDC) Admin(t testing.TB, realm, command string) {
	t.Helper()
	k.run(t, "", "kadmin.local", append([]string{"-r", realm, "-p", "admin"}, strings.Fields(command)...)...)
}

// NewKeys gives a principal of Realm new keys, and replaces the keytab at path with one that holds only those.
func (k *KDC) NewKeys(t testing.TB, principal, path string) {
	k.Admin(t, Realm, "ktadd -k "+path+".new "+principal)
	require.NoError(t, os.Rename(path+".new", path))
}

// Kinit fills a ticket cache.
func (k *KDC) Kinit(t testing.TB, cache, principal, password string, flags ...string) {
	k.run(t, password+"\n", "kinit", append(flags, "-c", "FILE:"+cache, principal)...)
}
