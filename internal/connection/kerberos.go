package connection

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/types"
	"github.com/segmentio/kafka-go/sasl"
)

const (
	kerberosModule = "com.sun.security.auth.module.Krb5LoginModule"
	serviceNameKey = "sasl.kerberos.service.name"
	defaultService = "kafka"

	// The values of --sasl.kerberos-auth-type.
	keytabAuth   = "keytabAuth"
	passwordAuth = "userAuth"
)

// principal is a Kerberos name, like exporter/host@EXAMPLE.COM.
type principal struct{ name, realm string }

func (p principal) String() string { return p.name + "@" + p.realm }

func (p principal) parts() types.PrincipalName {
	return types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, p.name)
}

// kerberos checks the files. The KDC is first asked at the first login.
func (l login) kerberos() (sasl.Mechanism, error) {
	flags := l.flags.kerberos
	conf, err := readKrb5Conf(l.files, flags.config)
	if err != nil {
		return nil, err
	}
	name, realm, _ := strings.Cut(l.username(l.options["principal"]), "@")
	account := &account{conf: conf, principal: principal{name, cmp.Or(realm, flags.realm, conf.setting("default_realm"))}}
	if err := l.chooseSecret(account); err != nil {
		return nil, err
	}
	switch {
	case account.realm == "":
		return nil, errors.New("the Kerberos principal has no realm: write it as name@REALM, or set default_realm in krb5.conf")
	case len(conf.kdcs(account.realm)) == 0 && conf.turnsOff("dns_lookup_kdc"):
		return nil, fmt.Errorf("krb5.conf names no KDC for the realm %s, and turns dns_lookup_kdc off", firstWord(account.realm))
	}
	return &gssapiMechanism{account: account, service: cmp.Or(flags.service, l.options["serviceName"], l.props[serviceNameKey], defaultService)}, nil
}

// chooseSecret prefers a keytab, which outlasts any ticket cache, and then a password.
func (l login) chooseSecret(a *account) error {
	isOn := func(option string) bool { return strings.EqualFold(l.options[option], "true") }
	keytabPath, authType := l.flags.kerberos.keytab, l.flags.kerberos.authType
	if keytabPath == "" && isOn("useKeyTab") {
		keytabPath = cmp.Or(l.options["keyTab"], a.conf.setting("default_keytab_name"), "/etc/krb5.keytab")
	}
	password, err := l.password(l.options["password"])
	switch {
	case err != nil:
		return err
	case authType != "" && authType != keytabAuth && authType != passwordAuth:
		return fmt.Errorf("--sasl.kerberos-auth-type is %q: use %s or %s", firstWord(authType), keytabAuth, passwordAuth)
	case authType != passwordAuth && keytabPath != "":
		return a.useKeytab(l.files, strings.TrimPrefix(keytabPath, "FILE:"))
	case authType == keytabAuth:
		return errors.New("--sasl.kerberos-auth-type=" + keytabAuth + " needs --sasl.keytab-path")
	case authType == passwordAuth, password != "" && !isOn("useTicketCache"):
		_, a.password, err = l.credentials(gssapiName, "principal", a.name, "password", password)
		return err
	case l.options["keyTab"] != "" && !isOn("useTicketCache"):
		return errors.New("sasl.jaas.config: keyTab has no effect without useKeyTab=true")
	}
	cache := cmp.Or(l.options["ticketCache"], os.Getenv("KRB5CCNAME"), a.conf.setting("default_ccache_name"), "/tmp/krb5cc_%{uid}")
	if err := a.useTicketCache(l.files, strings.ReplaceAll(cache, "%{uid}", strconv.Itoa(os.Getuid()))); err != nil {
		return fmt.Errorf("GSSAPI has no keytab (--sasl.keytab-path, or keyTab in sasl.jaas.config), no password, and no usable ticket cache: %w", err)
	}
	return nil
}

// useKeytab keeps the principal's newest AES keys. With no name given, the keytab must hold just one.
func (a *account) useKeytab(fs files, path string) error {
	content, err := fs.read(path)
	if err != nil {
		return fmt.Errorf("the Kerberos keytab: %w", err)
	}
	all := keytab.New()
	// The library's error quotes the keys.
	if all.Unmarshal(content) != nil || len(all.Entries) == 0 {
		return fmt.Errorf("%s is not a keytab, or is empty or cut short", path)
	}
	owner := func(i int) principal {
		return principal{strings.Join(all.Entries[i].Principal.Components, "/"), all.Entries[i].Principal.Realm}
	}
	var owners []string
	for i := range all.Entries {
		if !slices.Contains(owners, owner(i).String()) {
			owners = append(owners, owner(i).String())
		}
	}
	switch held := strings.Join(owners, ", "); {
	case a.name == "" && len(owners) == 1:
		a.principal = owner(0)
	case a.name == "":
		return fmt.Errorf("the keytab %s holds %s: choose one with --sasl.username, or principal in sasl.jaas.config", path, held)
	case !slices.Contains(owners, a.String()):
		return fmt.Errorf("the keytab %s has no key for %s: it holds %s", path, firstWord(a.String()), held)
	}

	a.keytab = keytab.New()
	var newest uint32
	for i, entry := range all.Entries {
		if owner(i) != a.principal || entry.KVNO < newest || !slices.Contains(aesTypes, entry.Key.KeyType) {
			continue
		}
		if entry.KVNO > newest {
			newest, a.keytab.Entries = entry.KVNO, nil
		}
		a.keytab.Entries = append(a.keytab.Entries, entry)
	}
	if len(a.keytab.Entries) == 0 {
		return fmt.Errorf("the keytab %s has no AES key for %s, and RC4 and DES are not supported", path, a.principal)
	}
	return nil
}
