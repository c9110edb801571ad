package connection

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/krberror"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// account gets one principal's tickets, with a keytab, a password or a ticket from a cache.
// It keeps no gokrb5 client, because a client's own renewal is a goroutine that only Destroy ends.
type account struct {
	principal
	conf krb5Conf

	keytab   *keytab.Keytab
	password string

	cachePath string
	cached    atomic.Pointer[ticket]
}

type ticket struct {
	messages.Ticket
	key                types.EncryptionKey
	expiry, renewUntil time.Time
}

func ticketOf(reply messages.KDCRepFields) ticket {
	return ticket{reply.Ticket, reply.DecryptedEncPart.Key, reply.DecryptedEncPart.EndTime, reply.DecryptedEncPart.RenewTill}
}

func grantingService(realm string) principal { return principal{"krbtgt/" + realm, realm} }

func (a *account) newClient() *client.Client {
	// Active Directory fails gokrb5's negotiation of FAST, which gokrb5 would not go on to use.
	conf, noFAST := a.conf.forClient(), client.DisablePAFXFAST(true)
	if a.keytab == nil {
		return client.NewWithPassword(a.name, a.realm, a.password, conf, noFAST)
	}
	// The KDC picks from the types on offer, so each must have its key.
	conf.LibDefaults.DefaultTktEnctypeIDs = nil
	for _, entry := range a.keytab.Entries {
		conf.LibDefaults.DefaultTktEnctypeIDs = append(conf.LibDefaults.DefaultTktEnctypeIDs, entry.Key.KeyType)
	}
	return client.NewWithKeytab(a.name, a.realm, a.keytab, conf, noFAST)
}

// grantingTicket is the ticket that gets all others.
func (a *account) grantingTicket() (ticket, error) {
	if cached := a.cached.Load(); cached != nil {
		if time.Now().After(cached.expiry) {
			return ticket{}, fmt.Errorf("the Kerberos ticket in %s has expired: run kinit, or use a keytab", a.cachePath)
		}
		return *cached, nil
	}
	return kdcLoginOf(a).get(func() (ticket, error) {
		kdc := a.newClient()
		request, err := messages.NewASReqForTGT(a.realm, kdc.Config, a.parts())
		if err != nil {
			return ticket{}, err
		}
		reply, err := kdc.ASExchange(a.realm, request, 0)
		if err != nil {
			return ticket{}, fmt.Errorf("no Kerberos login as %s: %w", a.principal, a.explain(err, a.realm))
		}
		return ticketOf(reply.KDCRepFields), nil
	})
}

func (a *account) serviceTicket(service principal) (ticket, error) {
	tgt, err := a.grantingTicket()
	if err == nil && service.realm != a.realm {
		tgt, err = a.exchange(tgt, principal{grantingService(service.realm).name, a.realm}, false)
	}
	if err != nil {
		return ticket{}, err
	}
	return a.exchange(tgt, service, false)
}

// exchange shows tgt to the KDC of the service's realm, for a ticket to that service.
func (a *account) exchange(tgt ticket, service principal, renewal bool) (ticket, error) {
	kdc := a.newClient()
	defer kdc.Destroy() // A referral starts a renewal.
	_, reply, err := kdc.TGSREQGenerateAndExchange(service.parts(), service.realm, tgt.Ticket, tgt.key, renewal)
	if err != nil {
		kdcLoginOf(a).ticket.forget() // The KDC may have revoked it, or been restored with other keys.
		return ticket{}, fmt.Errorf("no Kerberos ticket for %s: %w", service, a.explain(err, service.realm))
	}
	return ticketOf(reply.KDCRepFields), nil
}

var (
	errKerberosSecret = errors.New("the password is wrong, or the keytab is out of date")

	kdcErrorCode = regexp.MustCompile(`\b(KDC|KRB)_(AP_)?ERR_\w+`)
	kdcErrors    = map[string]string{
		"KDC_ERR_C_PRINCIPAL_UNKNOWN": "the KDC does not know this principal",
		"KDC_ERR_S_PRINCIPAL_UNKNOWN": "the KDC does not know this service: check the service name, and reach the broker by the host name in its principal",
		"KDC_ERR_CLIENT_REVOKED":      "the account is locked or disabled",
		"KDC_ERR_KEY_EXPIRED":         "the password has expired",
		"KDC_ERR_ETYPE_NOSUPP":        "the KDC has no AES key for it, and RC4 and DES are not supported",
		"KRB_AP_ERR_SKEW":             "this host's clock is too far from the KDC's",
	}
)

// explain goes by the text, because gokrb5 wraps no errors. Its words for a network fault have local ports, which change.
func (a *account) explain(err error, realm string) error {
	cause, _ := errors.AsType[krberror.Krberror](err)
	switch code := kdcErrorCode.FindString(err.Error()); {
	case code == "KDC_ERR_PREAUTH_FAILED":
		return fmt.Errorf("%w (%s)", errKerberosSecret, code)
	case kdcErrors[code] != "":
		return fmt.Errorf("%s (%s)", kdcErrors[code], code)
	case cause.RootCause == krberror.NetworkingError:
		return fmt.Errorf("no KDC of %s answers (%s)", realm, cmp.Or(strings.Join(a.conf.kdcs(realm), ", "), "krb5.conf names none, so DNS was asked"))
	case cause.RootCause == krberror.DecryptingError:
		return fmt.Errorf("%w (%s)", errKerberosSecret, cause.EText[len(cause.EText)-1])
	}
	return err
}
