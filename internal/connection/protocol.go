package connection

import (
	"fmt"
	"strings"
)

// protocol is one of Kafka's four security protocols.
type protocol struct{ tls, sasl bool }

var protocols = map[string]protocol{
	"PLAINTEXT":      {},
	"SSL":            {tls: true},
	"SASL_PLAINTEXT": {sasl: true},
	"SASL_SSL":       {tls: true, sasl: true},
}

// chooseProtocol turns TLS or SASL off only when told to, or when nothing mentions it.
func (f *Flags) chooseProtocol(props properties) (protocol, error) {
	name := props["security.protocol"]
	inFile, known := protocols[strings.ToUpper(name)]
	if name != "" && !known {
		return protocol{}, fmt.Errorf("security.protocol is %q: use PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL", firstWord(name))
	}
	decide := func(flag toggle, otherFlags, onInFile bool, keyPrefix string) (bool, error) {
		switch key := props.firstSet(keyPrefix); {
		case flag.given:
			return flag.on, nil
		case otherFlags:
			return true, nil
		case name == "" && key != "":
			return false, fmt.Errorf("%s: %s has no effect until security.protocol is set", f.commandConfig, key)
		}
		return onInFile, nil
	}
	useTLS, err := decide(f.tlsEnabled, f.tls != tlsFlags{}, inFile.tls, "ssl.")
	if err != nil {
		return protocol{}, err
	}
	useSASL, err := decide(f.saslEnabled, f.sasl != saslFlags{}, inFile.sasl, "sasl.")
	return protocol{tls: useTLS, sasl: useSASL}, err
}

// reads reports whether a key belongs to a layer that is on.
func (p protocol) reads(key string) bool {
	family, _, _ := strings.Cut(strings.ToLower(key), ".")
	return family == "ssl" && p.tls || family == "sasl" && p.sasl
}
