package connection

import (
	"cmp"
	"context"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
	"github.com/segmentio/kafka-go/sasl"
)

const hostLookupTimeout = 5 * time.Second

// gssapiMechanism is SASL's Kerberos (RFC 4752), which kafka-go lacks.
type gssapiMechanism struct {
	account *account
	service string
	tickets sync.Map // a *lease[ticket] for each broker's host
}

func (*gssapiMechanism) Name() string { return gssapiName }

func (m *gssapiMechanism) Start(ctx context.Context) (sasl.StateMachine, []byte, error) {
	host := sasl.MetadataFromContext(ctx).Host
	held, _ := m.tickets.LoadOrStore(host, new(lease[ticket]))
	forBroker, err := held.(*lease[ticket]).get(ctx, func() (ticket, time.Time, error) {
		granted, err := m.account.serviceTicket(m.principalOf(host))
		return granted, granted.expiry, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no Kerberos ticket: no KDC of %s answered in time", m.account.realm)
	}
	if err != nil {
		return nil, nil, err
	}
	token, err := initialToken(m.account.principal, forBroker)
	return &gssapiSession{key: forBroker.key}, token, err
}

// principalOf names a broker as Kafka's client does: an address is looked up, and a short name is completed.
func (m *gssapiMechanism) principalOf(host string) principal {
	ctx, cancel := context.WithTimeout(context.Background(), hostLookupTimeout)
	defer cancel()
	if net.ParseIP(host) != nil {
		names, _ := net.DefaultResolver.LookupAddr(ctx, host)
		host = cmp.Or(append(names, host)...)
	} else if !strings.Contains(host, ".") && !m.account.conf.turnsOff("dns_canonicalize_hostname") {
		if full, _ := net.DefaultResolver.LookupCNAME(ctx, host); strings.HasPrefix(full, host+".") {
			host = full
		}
	}
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	return principal{m.service + "/" + host, cmp.Or(m.account.conf.realmOf(host), m.account.realm)}
}

// initialToken is that of RFC 4121, section 4.1. gokrb5 has one too, in a package that links in an HTTP session store.
func initialToken(client principal, forBroker ticket) ([]byte, error) {
	authenticator, err := types.NewAuthenticator(client.realm, client.parts())
	if err != nil {
		return nil, err
	}
	const bindingsLength = 16 // all zero, for no channel bindings
	checksum := append(binary.LittleEndian.AppendUint32(nil, bindingsLength), make([]byte, bindingsLength)...)
	authenticator.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: binary.LittleEndian.AppendUint32(checksum, gssapi.ContextFlagInteg)}
	authenticator.SeqNumber = 0 // that of the one message that follows
	request, err := messages.NewAPReq(forBroker.Ticket, forBroker.key, authenticator)
	if err != nil {
		return nil, err
	}
	encoded, err := request.Marshal()
	if err != nil {
		return nil, err
	}
	mechanism, err := asn1.Marshal(asn1.ObjectIdentifier(gssapi.OIDKRB5.OID()))
	if err != nil {
		return nil, err
	}
	requestTokenID := []byte{1, 0}
	return asn1.Marshal(asn1.RawValue{Class: asn1.ClassApplication, IsCompound: true, Bytes: slices.Concat(mechanism, requestTokenID, encoded)})
}

type gssapiSession struct {
	key      types.EncryptionKey
	answered bool
}

// Next checks the broker's offer of security layers, which only the holder of the service's key can sign,
// and takes none: Kafka leaves encryption to TLS.
func (s *gssapiSession) Next(_ context.Context, challenge []byte) (bool, []byte, error) {
	if s.answered {
		return true, nil, nil
	}
	var offer gssapi.WrapToken
	if err := offer.Unmarshal(challenge, true); err != nil {
		return false, nil, fmt.Errorf("the broker's Kerberos reply is not one signed with AES: %w", err)
	}
	if signed, _ := offer.Verify(s.key, keyusage.GSSAPI_ACCEPTOR_SEAL); !signed {
		return false, nil, errors.New("the broker's Kerberos reply has a wrong signature: it may not be the broker that its name says")
	}
	noSecurityLayer := []byte{1, 0, 0, 0}
	choice, err := gssapi.NewInitiatorWrapToken(noSecurityLayer, s.key)
	if err != nil {
		return false, nil, err
	}
	s.answered = true
	message, err := choice.Marshal()
	return false, message, err
}
