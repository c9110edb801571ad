package connection

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
)

const (
	defaultKrb5Conf = "/etc/krb5.conf"
	maxIncludeDepth = 5
)

var (
	// aesTypes are the encryption types that Java allows by default. gokrb5 cannot sign SASL's messages with older ones.
	aesTypes = []int32{
		etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96, etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128,
	}
	includedName = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)
)

// krb5Conf holds a krb5.conf's values by their paths, like "realms/EXAMPLE.COM/kdc". gokrb5's own parser
// follows no include, and fails on what distributions ship, such as dns_canonicalize_hostname = fallback.
type krb5Conf map[string][]string

func readKrb5Conf(fs files, path string) (krb5Conf, error) {
	paths := []string{path}
	if path == "" {
		paths = filepath.SplitList(cmp.Or(os.Getenv("KRB5_CONFIG"), defaultKrb5Conf))
	}
	conf := krb5Conf{}
	for _, path := range paths {
		if err := conf.read(fs, path, 0); err != nil {
			return nil, fmt.Errorf("the Kerberos configuration (--sasl.kerberos-config-path or KRB5_CONFIG): %w", err)
		}
	}
	return conf, nil
}

func (c krb5Conf) read(fs files, path string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s is included more than %d deep", path, maxIncludeDepth)
	}
	text, err := fs.read(path)
	if err != nil {
		return err
	}
	var section []string
	for i, line := range lineEnd.Split(strings.TrimPrefix(string(text), byteOrderMark), -1) {
		line = strings.TrimSpace(line)
		key, value, isRelation := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case !isRelation && strings.HasPrefix(line, "include"):
			for _, included := range includedFiles(line) {
				if err := c.read(fs, included, depth+1); err != nil {
					return err
				}
			}
		case line[0] == '[':
			name, _, _ := strings.Cut(line[1:], "]")
			section = []string{name}
		case section == nil: // Kerberos takes all before the first section for a comment.
		case line[0] == '}' && len(section) > 1:
			section = section[:len(section)-1]
		case line == "{":
		case !isRelation:
			return fmt.Errorf("%s, line %d: expected name = value", path, i+1)
		case value == "{" || value == "": // The brace may be on the next line.
			section = append(section, key)
		default:
			name := strings.Join(section, "/") + "/" + key
			c[name] = append(c[name], strings.Trim(strings.Fields(value)[0], `"*`))
		}
	}
	return nil
}

// includedFiles passes over a missing directory, because a host's krb5.conf is often mounted alone.
func includedFiles(line string) (paths []string) {
	directive := strings.Fields(line)[0]
	target := strings.TrimSpace(line[len(directive):])
	if directive != "includedir" {
		return []string{target}
	}
	entries, _ := os.ReadDir(target)
	for _, entry := range entries {
		if path := filepath.Join(target, entry.Name()); includedName.MatchString(entry.Name()) {
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// setting is a value of [libdefaults]. The first one wins.
func (c krb5Conf) setting(name string) string { return cmp.Or(c["libdefaults/"+name]...) }

func (c krb5Conf) turnsOff(name string) bool {
	return slices.Contains([]string{"false", "no", "n", "0", "off", "nil"}, strings.ToLower(c.setting(name)))
}

func (c krb5Conf) kdcs(realm string) (addrs []string) {
	for _, addr := range c["realms/"+realm+"/kdc"] {
		if _, _, err := net.SplitHostPort(addr); err != nil {
			addr = net.JoinHostPort(strings.Trim(addr, "[]"), "88")
		}
		addrs = append(addrs, addr)
	}
	return addrs
}

// realmOf is the realm that [domain_realm] gives a host, or "".
func (c krb5Conf) realmOf(host string) string {
	for domain := host; domain != ""; _, domain, _ = strings.Cut(domain, ".") {
		if realm := cmp.Or(c["domain_realm/"+domain]...); realm != "" {
			return realm
		}
		if realm := cmp.Or(c["domain_realm/."+domain]...); realm != "" && domain != host {
			return realm
		}
	}
	return ""
}

// forClient makes a configuration for one use, because gokrb5 shuffles the KDCs in place.
func (c krb5Conf) forClient() *config.Config {
	conf := config.New()
	conf.LibDefaults.DefaultTktEnctypeIDs, conf.LibDefaults.DefaultTGSEnctypeIDs = aesTypes, aesTypes
	conf.LibDefaults.DNSLookupKDC = !c.turnsOff("dns_lookup_kdc")
	if limit, err := strconv.Atoi(c.setting("udp_preference_limit")); err == nil {
		conf.LibDefaults.UDPPreferenceLimit = max(limit, 1)
	}
	for name := range c {
		if parts := strings.Split(name, "/"); len(parts) == 3 && parts[0] == "realms" && parts[2] == "kdc" {
			conf.Realms = append(conf.Realms, config.Realm{Realm: parts[1], KDC: c.kdcs(parts[1])})
		}
	}
	return conf
}
