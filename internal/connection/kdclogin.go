package connection

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"
)

// refusalPause outlasts the time for which a KDC usually counts failures towards a lockout: 30 minutes or less.
const refusalPause = time.Hour

// kdcLogin is a KDC's answer to one password or keytab: a ticket, or a refusal.
type kdcLogin struct {
	ticket lease[ticket]
	// Only the lease's one running request uses these.
	refusal   error
	refusedAt time.Time
}

// kdcLogins belong to the process, because a KDC adds up the failures of all clusters, before and after a reload.
var kdcLogins sync.Map

func kdcLoginOf(a *account) *kdcLogin {
	identity := fmt.Appendf(nil, "%q %q %q", a.principal, a.conf.kdcs(a.realm), a.password)
	if a.keytab != nil {
		for _, entry := range a.keytab.Entries {
			identity = append(identity, entry.Key.KeyValue...)
		}
	}
	shared, _ := kdcLogins.LoadOrStore(sha256.Sum256(identity), new(kdcLogin))
	return shared.(*kdcLogin)
}

// get does not log in again soon with a secret that was refused, which would lock the account.
func (g *kdcLogin) get(logIn func() (ticket, error)) (ticket, error) {
	return g.ticket.get(context.Background(), func() (ticket, time.Time, error) {
		if g.refusal != nil && time.Since(g.refusedAt) < refusalPause {
			return ticket{}, time.Time{}, g.refusal
		}
		granted, err := logIn()
		if errors.Is(err, errKerberosSecret) {
			err = fmt.Errorf("%w; so as not to lock the account, it is tried once an hour until it changes", err)
			g.refusal, g.refusedAt = err, time.Now()
		}
		return granted, granted.expiry, err
	})
}
