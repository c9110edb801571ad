// Package connection turns flags and a client.properties file into what is needed to reach Kafka.
package connection

import (
	"crypto/tls"
	"errors"
	"fmt"

	"github.com/segmentio/kafka-go/sasl"
)

// Settings say where the brokers are and how to connect to them.
type Settings struct {
	Servers []string // host:port
	// TLS is nil for plaintext. Call it for every new connection: it picks up rotated
	// files, and the caller may change the result.
	TLS func() (*tls.Config, error)
	// SASL is nil for none. It picks up rotated credentials at every Start.
	SASL sasl.Mechanism
}

// Load reads and checks all that the parsed flags name, without using the network.
// No error from this package contains a secret.
func (f *Flags) Load() (Settings, error) {
	read := files{}
	props, proto, err := f.readCommandConfig(read)
	f.warnOfUTF8(read[f.commandConfig])
	if err != nil {
		return Settings{}, err
	}
	var settings Settings
	if settings.Servers, err = f.bootstrapServers(props, proto); err != nil {
		return Settings{}, err
	}

	// Secrets in the properties file rotate too, but the protocol stays as it began.
	reread := func(fs files) (properties, error) {
		props, now, err := f.readCommandConfig(fs)
		if err == nil && now != proto {
			err = errors.New("a change of security.protocol needs a reload (SIGHUP) or a restart")
		}
		return props, err
	}
	if proto.tls {
		configs, err := newReloader(f.Logger, func(fs files) (*tls.Config, error) {
			props, err := reread(fs)
			if err != nil {
				return nil, err
			}
			return newTLSConfig(f.tls, props, fs, f.warn)
		})
		if err != nil {
			return Settings{}, err
		}
		settings.TLS = func() (*tls.Config, error) { return configs.current().Clone(), nil }
	}
	if proto.sasl {
		settings.SASL, err = newReloadingMechanism(f.Logger, func(fs files) (sasl.Mechanism, error) {
			props, err := reread(fs)
			if err != nil {
				return nil, err
			}
			return login{flags: f.sasl, props: props, files: fs, warn: f.warn, oneOfSeveral: f.OneOfSeveral}.mechanism(settings.Servers)
		})
		if err != nil {
			return Settings{}, err
		}
	}
	f.warnOfRisks(settings)
	f.warnOfUnused(props, proto)
	return settings, nil
}

func (f *Flags) readCommandConfig(fs files) (properties, protocol, error) {
	var props properties
	if f.commandConfig != "" {
		text, err := fs.read(f.commandConfig)
		if err != nil {
			return nil, protocol{}, fmt.Errorf("--kafka.command-config: %w", err)
		}
		if props, err = parseProperties(text); err != nil {
			return nil, protocol{}, fmt.Errorf("%s: %w", f.commandConfig, err)
		}
	}
	// Only the settings in use are filled in, so a template's other placeholders need no values.
	err := props.resolve(fs, func(key string) bool {
		return key == "security.protocol" || key == "bootstrap.servers" && len(f.servers) == 0
	})
	if err != nil {
		return nil, protocol{}, fmt.Errorf("%s: %w", f.commandConfig, err)
	}
	proto, err := f.chooseProtocol(props)
	if err != nil {
		return nil, protocol{}, err
	}
	if err = props.resolve(fs, proto.reads); err == nil {
		err = refuseUnsupported(props, proto)
	}
	if err != nil {
		return nil, protocol{}, fmt.Errorf("%s: %w", f.commandConfig, err)
	}
	return props, proto, nil
}
