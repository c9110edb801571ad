package connection

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"weak"

	"github.com/jcmturner/gokrb5/v8/credentials"
)

var cacheType = regexp.MustCompile(`^[A-Z]{2,}:`)

// useTicketCache takes the ticket that kinit left. The file is never written.
func (a *account) useTicketCache(fs files, name string) error {
	path := strings.TrimPrefix(name, "FILE:")
	if kind := cacheType.FindString(path); kind != "" {
		return fmt.Errorf("a %s cache cannot be read: run kinit with KRB5CCNAME=FILE:/some/path", kind)
	}
	content, err := fs.read(path)
	if err != nil {
		return err
	}
	owner, tgt, err := decodeTicketCache(content)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", path, err)
	case a.name != "" && a.principal != owner:
		return fmt.Errorf("%s is for %s, not %s", path, owner, firstWord(a.String()))
	}
	a.principal, a.cachePath = owner, path
	a.cached.Store(&tgt)
	scheduleRenewal(weak.Make(a), tgt)
	return nil
}

func decodeTicketCache(content []byte) (owner principal, tgt ticket, err error) {
	damaged := errors.New("not a ticket cache, or cut short")
	// The library does not check lengths.
	defer func() {
		if recover() != nil {
			err = damaged
		}
	}()
	var cache credentials.CCache
	if !bytes.HasPrefix(content, []byte{5, 4}) && !bytes.HasPrefix(content, []byte{5, 3}) || cache.Unmarshal(slices.Clip(content)) != nil {
		return owner, tgt, damaged
	}
	owner = principal{cache.GetClientPrincipalName().PrincipalNameString(), cache.GetClientRealm()}
	entry, found := cache.GetEntry(grantingService(owner.realm).parts())
	if !found {
		return owner, tgt, errors.New("it holds no ticket-granting ticket: run kinit")
	}
	tgt = ticket{key: entry.Key, expiry: entry.EndTime, renewUntil: entry.RenewTill}
	if tgt.Unmarshal(entry.Ticket) != nil {
		return owner, tgt, damaged
	}
	return owner, tgt, nil
}

// scheduleRenewal does in memory what Kafka's client has kinit -R do. It cannot wait for the next login,
// because connections outlive tickets, and an expired ticket cannot be renewed.
// The pointer is weak so that renewal ends when the settings are dropped.
func scheduleRenewal(owner weak.Pointer[account], tgt ticket) {
	left := time.Until(tgt.expiry)
	if left < time.Second || !tgt.renewUntil.After(tgt.expiry) {
		return
	}
	time.AfterFunc(left/2, func() {
		a := owner.Value()
		if a == nil {
			return
		}
		// A failure is tried again, and shows at a login once the ticket has expired.
		if renewed, err := a.exchange(tgt, grantingService(a.realm), true); err == nil {
			tgt = renewed
			a.cached.Store(&renewed)
		}
		scheduleRenewal(owner, tgt)
	})
}
