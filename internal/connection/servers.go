package connection

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const defaultServer = "localhost:9092"

var (
	hostName = regexp.MustCompile(`^[\w.-]+$`)
	// addressLike text is safe to quote: it has no user:password@, nor a setting that a stray backslash joined on.
	addressLike = regexp.MustCompile(`^[\w.:/%\[\]; -]+$`)
)

func (f *Flags) bootstrapServers(props properties, proto protocol) ([]string, error) {
	source, list := "--kafka.server", strings.Join(f.servers, ",")
	if len(f.servers) == 0 {
		if list = props["bootstrap.servers"]; list == "" && f.OneOfSeveral {
			return nil, errors.New("give --kafka.server, or --kafka.command-config with bootstrap.servers")
		} else if list == "" {
			return []string{defaultServer}, nil
		}
		source = "bootstrap.servers"
	}
	var servers []string
	for _, entry := range splitList(list) {
		server, err := parseServer(entry, proto)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
		if !slices.Contains(servers, server) {
			servers = append(servers, server)
		}
	}
	if len(servers) == 0 {
		return nil, fmt.Errorf("%s is empty: give host:port", source)
	}
	return servers, nil
}

// parseServer takes host:port, after a listener name like SSL:// if there is one, as Kafka's clients do.
func parseServer(entry string, proto protocol) (string, error) {
	if !addressLike.MatchString(entry) {
		return "", errors.New("an address has characters that do not belong in host:port, such as quotes, @ or =")
	}
	addr := entry
	if listener, rest, found := strings.Cut(entry, "://"); found {
		if wants := protocols[strings.ToUpper(listener)]; wants.tls && !proto.tls || wants.sasl && !proto.sasl {
			return "", fmt.Errorf("%s:// does not turn that protocol on: set security.protocol, or the --tls and --sasl flags", listener)
		}
		addr = rest
	}
	host, port, err := net.SplitHostPort(addr)
	if _, notIP := netip.ParseAddr(host); err != nil || notIP != nil && !hostName.MatchString(host) {
		return "", fmt.Errorf("%q is not host:port, like kafka-1:9092 or [::1]:9092", entry)
	}
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return "", fmt.Errorf("%q needs a port from 1 to 65535", entry)
	}
	return addr, nil
}
