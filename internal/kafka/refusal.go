package kafka

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var (
	errController = errors.New("this is a KRaft controller's port: use the port of a broker's listener")
	// It wraps nothing, because kafka-go reports io.EOF at this point as a refusal.
	errClosedAtLogin = errors.New("the connection was closed during the SASL login, with no reason given: " +
		"the broker is stopping, or it or a proxy limits connections; see its log")
)

// loginRefusal is a broker's reason, without secrets.
type loginRefusal string

func (r loginRefusal) Error() string { return string(r) }

// otherMechanisms are those that a listener offers in place of the one asked for.
type otherMechanisms string

func (o otherMechanisms) Error() string { return "only " + string(o) }

// refusalIn finds in a reply what ends the connection, and what kafka-go would report without its cause.
// sent are the SASL requests of this connection so far.
func refusalIn(resp kmsg.Response, sent [][]byte) error {
	switch resp := resp.(type) {
	case *kmsg.ApiVersionsResponse:
		serves := func(key kmsg.Key) bool {
			return slices.ContainsFunc(resp.ApiKeys, func(served kmsg.ApiVersionsResponseApiKey) bool { return served.ApiKey == int16(key) })
		}
		if serves(kmsg.Vote) && !serves(kmsg.ListOffsets) {
			return errController
		}
	case *kmsg.SASLHandshakeResponse:
		if resp.ErrorCode == kerr.UnsupportedSaslMechanism.Code {
			return otherMechanisms(oneLine(strings.Join(resp.SupportedMechanisms, ", ")))
		}
	case *kmsg.SASLAuthenticateResponse:
		if resp.ErrorCode == 0 {
			return nil
		}
		if resp.ErrorMessage == nil || oneLine(*resp.ErrorMessage) == "" {
			return loginRefusal(kerr.TypedErrorForCode(resp.ErrorCode).Message + ", with no reason given: check the username, password or token")
		}
		reason := requestID.ReplaceAllString(withoutSecrets(*resp.ErrorMessage, sent), "")
		return loginRefusal("the broker says: " + oneLine(reason))
	}
	return nil
}

const (
	maxReasonLength = 400
	// secretRun is how much of a secret is hidden when a broker quotes only part of it.
	secretRun = 8
)

var (
	// requestID is what MSK puts before a reason. It differs each time, which would make each refusal news.
	requestID = regexp.MustCompile(`\[[0-9a-f-]{36}\]:? *`)
	// sentSecret finds PLAIN's password, an OAuth token, SCRAM's proof, and IAM's signature and session token.
	sentSecret = regexp.MustCompile(`^[^\x00]*\x00[^\x00]*\x00([^\x00]+)$|auth=Bearer ([^\x01]+)|,p=([^,]+)$|"x-amz-s(?:ignature|ecurity-token)":"([^"]+)`)
)

// withoutSecrets hides in text the secrets of the SASL messages sent, which are all that a broker can know.
func withoutSecrets(text string, sent [][]byte) string {
	var matches [][][]byte
	for _, request := range sent {
		r := kbin.Reader{Src: request[requestHeaderBytes:]}
		_, message := r.NullableString(), r.Bytes() // after the client id, in the versions that kafka-go sends
		matches = append(matches, sentSecret.FindAllSubmatch(message, -1)...)
	}
	hidden := make([]bool, len(text))
	for _, groups := range matches {
		secret := string(slices.Concat(groups[1:]...))
		run := min(len(secret), secretRun)
		for i := 0; i+run <= len(text); i++ {
			if strings.Contains(secret, text[i:i+run]) {
				copy(hidden[i:], slices.Repeat([]bool{true}, run))
			}
		}
	}
	var shown strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			shown.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			shown.WriteString("[hidden]")
		}
	}
	return shown.String()
}

// oneLine makes a peer's text fit for a log and a terminal.
func oneLine(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.*s", maxReasonLength, strings.Join(words, " "))
}
