package connection

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"weak"

	"github.com/jcmturner/gokrb5/v8/types"
	"github.com/twmb/franz-go/pkg/kbin"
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

// decodeTicketCache reads versions 3 and 4 of MIT's format. gokrb5's reader allocates whatever
// count the file names, so one damaged byte would end the process.
func decodeTicketCache(content []byte) (owner principal, tgt ticket, err error) {
	damaged := errors.New("not a ticket cache, or cut short")
	r := kbin.Reader{Src: content}
	version := r.Int16()
	if version == 0x504 {
		r.Span(int(r.Uint16())) // the header
	} else if version != 0x503 {
		return owner, tgt, damaged
	}
	repeat := func(read func()) {
		for count := r.Uint32(); count > 0 && r.Ok(); count-- {
			read()
		}
	}
	readPrincipal := func() principal {
		var parts []string
		_, count, realm := r.Int32(), r.Uint32(), r.Bytes()
		for ; count > 0 && r.Ok(); count-- {
			parts = append(parts, string(r.Bytes()))
		}
		return principal{strings.Join(parts, "/"), string(realm)}
	}
	readTime := func() time.Time { return time.Unix(int64(r.Uint32()), 0) }
	skipTagged := func() { _, _ = r.Int16(), r.Bytes() }

	for owner = readPrincipal(); len(r.Src) > 0; {
		_, service := readPrincipal(), readPrincipal()
		if version == 0x503 {
			r.Int16() // It has the key's type twice.
		}
		tgt.key = types.EncryptionKey{KeyType: int32(r.Int16()), KeyValue: r.Bytes()}
		_, _, tgt.expiry, tgt.renewUntil = readTime(), readTime(), readTime(), readTime()
		_, _ = r.Int8(), r.Int32() // flags
		repeat(skipTagged)         // addresses
		repeat(skipTagged)         // authorization data
		if encoded, _ := r.Bytes(), r.Bytes(); r.Ok() && service == grantingService(owner.realm) {
			if tgt.Unmarshal(encoded) != nil {
				return owner, tgt, damaged
			}
			return owner, tgt, nil
		}
	}
	if !r.Ok() {
		return owner, tgt, damaged
	}
	return owner, tgt, errors.New("it holds no ticket-granting ticket: run kinit")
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
