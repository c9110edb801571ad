package kafka

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	kafkago "github.com/segmentio/kafka-go"
)

// The two ways in which the wait for a reply runs out.
var (
	ErrNoAnswer  = errors.New("no answer in time")
	ErrThrottled = errors.New("throttled by a quota: raise request_percentage for the exporter's user, or for the client id " + clientID)
)

// quotaMemory is how long after a throttle a timeout is put down to the quota.
// A new connection is throttled too, before any reply that could say so.
const quotaMemory = 30 * time.Second

func closedByPeer(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// explain words a connection error for an operator. The words stay the same while
// the cause does: no local ports, no clock readings.
func (b *Broker) explain(err error) error {
	var (
		unknownCA x509.UnknownAuthorityError
		wrongHost x509.HostnameError
		invalid   x509.CertificateInvalidError
		notTLS    tls.RecordHeaderError
		refusal   loginRefusal
		offered   otherMechanisms
		dns       *net.DNSError
		op        *net.OpError
	)
	switch {
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		if b.preparingLogins.Load() > 0 {
			return fmt.Errorf("%w from the KDC, token endpoint or AWS service that the SASL login needs", ErrNoAnswer)
		}
		if until := b.throttledUntil.Load(); until != nil && time.Since(*until) < quotaMemory {
			return ErrThrottled
		}
		return ErrNoAnswer
	case errors.As(err, &unknownCA):
		return errors.New("the broker's certificate is signed by an unknown CA: set --tls.ca-file, or a truststore in the properties file")
	case errors.As(err, &wrongHost) && len(wrongHost.Certificate.DNSNames)+len(wrongHost.Certificate.IPAddresses) == 0:
		return errors.New("the broker's certificate has no subject alternative name (SAN), and unlike Java, Go does not fall back on the common name: " +
			"reissue it with one, or leave ssl.endpoint.identification.algorithm empty in the properties file to verify only the chain")
	case errors.As(err, &wrongHost):
		return fmt.Errorf("%w: connect by a name on the certificate, or set --tls.server-name", wrongHost)
	case errors.As(err, &invalid) && invalid.Reason == x509.Expired:
		return errors.New("the broker's certificate has expired or is not yet valid")
	case errors.As(err, &notTLS):
		return errors.New("the port does not speak TLS: turn TLS off, or use the broker's TLS listener")
	case errors.As(err, &refusal):
		return fmt.Errorf("SASL %s authentication failed: %w", b.security.SASL.Name(), refusal)
	case errors.As(err, &offered):
		return fmt.Errorf("the listener does not offer SASL %s, %w", b.security.SASL.Name(), offered)
	case errors.Is(err, kafkago.IllegalSASLState):
		return errors.New("the listener does not use SASL: turn SASL off, or use the broker's SASL listener")
	case errors.As(err, &dns):
		return fmt.Errorf("cannot resolve %s: %s", dns.Name, dns.Err)
	case closedByPeer(err):
		return errors.New("the connection was closed" + b.closeHint())
	case !errors.As(err, &op):
		return err
	case op.Op == "remote error":
		return fmt.Errorf("the broker refused the TLS handshake (%w): it may need a client certificate that it trusts", op.Err)
	case op.Op == "dial":
		return fmt.Errorf("cannot connect to %s: %w", op.Addr, op.Err)
	default:
		return op.Err
	}
}

// closeHint names the mismatches that brokers answer by hanging up.
func (b *Broker) closeHint() string {
	hint := ": the broker is stopping"
	if b.security.TLS != nil {
		hint += ", or the port does not speak TLS, or it needs a client certificate"
	} else {
		hint += ", or the port expects TLS"
	}
	if b.security.SASL == nil {
		hint += ", or it needs SASL"
	}
	return hint
}
