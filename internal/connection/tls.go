package connection

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
)

func newTLSConfig(flags tlsFlags, props properties, fs files, warn func(string)) (*tls.Config, error) {
	config := &tls.Config{ServerName: flags.serverName, InsecureSkipVerify: flags.skipVerify}
	var err error
	if config.RootCAs, err = trustedRoots(flags, props, fs, warn); err != nil {
		return nil, err
	}
	if config.Certificates, err = clientCertificates(flags, props, fs); err != nil {
		return nil, err
	}
	if err := restrictNegotiation(config, props); err != nil {
		return nil, err
	}
	algorithm, set := props["ssl.endpoint.identification.algorithm"]
	if set && algorithm == "" && !flags.skipVerify && flags.serverName == "" {
		verifyChainOnly(config)
	}
	return config, nil
}

// trustedRoots returns nil to trust the system's.
func trustedRoots(flags tlsFlags, props properties, fs files, warn func(string)) (*x509.CertPool, error) {
	var (
		source  string
		trusted store
		err     error
	)
	switch path, inline := props["ssl.truststore.location"], props["ssl.truststore.certificates"]; {
	case flags.caFile != "":
		source = "--tls.ca-file " + flags.caFile
		trusted, err = readPEM(fs, flags.caFile)
	case path != "" && inline != "":
		return nil, errors.New("give ssl.truststore.location or ssl.truststore.certificates, not both")
	case inline != "":
		source = "ssl.truststore.certificates"
		trusted, err = decodePEM([]byte(inline), nil)
	case path != "":
		source = "ssl.truststore.location " + path
		trusted, err = readStore(fs, path, props["ssl.truststore.password"], nil)
	default:
		return nil, nil
	}
	if err == nil && len(trusted.certs) == 0 {
		err = errors.New(trusted.withSkipped("no certificate found"))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if len(trusted.skipped) > 0 {
		warn(trusted.withSkipped(source + ": not all its certificates are trusted"))
	}
	return certPool(trusted.certs), nil
}

func clientCertificates(flags tlsFlags, props properties, fs files) ([]tls.Certificate, error) {
	var (
		source string
		own    store
		err    error
	)
	keyPassword := props["ssl.key.password"]
	switch path, key, chain := props["ssl.keystore.location"], props["ssl.keystore.key"], props["ssl.keystore.certificate.chain"]; {
	case (flags.certFile == "") != (flags.keyFile == ""):
		return nil, errors.New("--tls.cert-file and --tls.key-file must be given together")
	case flags.certFile != "":
		source = "--tls.cert-file " + flags.certFile + " with --tls.key-file " + flags.keyFile
		own, err = readPEMPair(fs, flags.certFile, flags.keyFile, keyPassword)
	case (key == "") != (chain == ""):
		return nil, errors.New("ssl.keystore.key and ssl.keystore.certificate.chain must be given together")
	case key != "" && path != "":
		return nil, errors.New("give ssl.keystore.location or ssl.keystore.key, not both")
	case key != "":
		source = "ssl.keystore.certificate.chain with ssl.keystore.key"
		own, err = decodePEM([]byte(chain+key), &keyPassword)
	case path != "":
		source = "ssl.keystore.location " + path
		own, err = readStore(fs, path, props["ssl.keystore.password"], &keyPassword)
	case props["ssl.keystore.password"] != "":
		return nil, errors.New("ssl.keystore.password is set, but ssl.keystore.location is not")
	default:
		return nil, nil
	}
	var certificates []tls.Certificate
	if err == nil {
		certificates, err = own.identities()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return certificates, nil
}

func certPool(certs []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, cert := range certs {
		pool.AddCert(cert)
	}
	return pool
}

// verifyChainOnly skips the host name and nothing else. Go's own switch would skip the chain too.
func verifyChainOnly(config *tls.Config) {
	roots := config.RootCAs
	config.InsecureSkipVerify = true
	alsoVerify(config, func(state tls.ConnectionState) error {
		chain := state.PeerCertificates
		if _, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: certPool(chain[1:])}); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
		}
		return nil
	})
}

func alsoVerify(config *tls.Config, check func(tls.ConnectionState) error) {
	earlier := config.VerifyConnection
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if earlier != nil {
			if err := earlier(state); err != nil {
				return err
			}
		}
		return check(state)
	}
}

// restrictNegotiation applies the limits on versions and cipher suites.
func restrictNegotiation(config *tls.Config, props properties) error {
	versions := []uint16{tls.VersionTLS12, tls.VersionTLS13}
	keep := func(allowed func(version uint16) bool) {
		versions = slices.DeleteFunc(versions, func(version uint16) bool { return !allowed(version) })
	}
	if strings.EqualFold(props["ssl.protocol"], "TLSv1.2") {
		keep(func(version uint16) bool { return version == tls.VersionTLS12 })
	}
	if enabled := splitList(props["ssl.enabled.protocols"]); enabled != nil {
		keep(func(version uint16) bool {
			return slices.Contains(enabled, strings.Replace(tls.VersionName(version), " ", "v", 1))
		})
	}
	if len(versions) == 0 {
		return errors.New("ssl.enabled.protocols and ssl.protocol must allow TLSv1.2 or TLSv1.3")
	}

	if names := splitList(props["ssl.cipher.suites"]); names != nil {
		var ids, suiteVersions []uint16
		for _, suite := range tls.CipherSuites() {
			if slices.Contains(names, suite.Name) {
				ids, suiteVersions = append(ids, suite.ID), append(suiteVersions, suite.SupportedVersions...)
			}
		}
		keep(func(version uint16) bool { return slices.Contains(suiteVersions, version) })
		if len(versions) == 0 {
			return errors.New("ssl.cipher.suites names no suite that is supported with the allowed TLS versions")
		}
		config.CipherSuites = ids
		// Go offers every TLS 1.3 suite whatever CipherSuites says.
		alsoVerify(config, func(state tls.ConnectionState) error {
			if !slices.Contains(ids, state.CipherSuite) {
				return fmt.Errorf("the server chose %s, which is not in ssl.cipher.suites", tls.CipherSuiteName(state.CipherSuite))
			}
			return nil
		})
	}
	config.MinVersion, config.MaxVersion = slices.Min(versions), slices.Max(versions)
	return nil
}
