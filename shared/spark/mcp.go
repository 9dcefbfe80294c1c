package spark

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"parley/shared/domain"
)

// The limits of a spark's MCP servers.
const (
	maxMCPServers     = 8
	maxMCPServerBytes = 16 << 10
)

var mcpServerName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,31}$`)

func checkMCPServers(servers []domain.MCPServer) error {
	if len(servers) > maxMCPServers {
		return domain.Invalidf("mcpServers takes at most %d servers", maxMCPServers)
	}
	for i, server := range servers {
		if slices.ContainsFunc(servers[:i], func(other domain.MCPServer) bool { return other.Name == server.Name }) {
			return domain.Invalidf("mcpServers names %s twice", server.Name)
		}
		if err := checkMCPServer(server); err != nil {
			return domain.Invalidf("mcpServers[%d]%v", i, err)
		}
	}
	return nil
}

// checkMCPServer quotes no header's value. Its error follows the server's place in the list.
func checkMCPServer(server domain.MCPServer) error {
	address, err := url.Parse(server.URL)
	switch {
	case !mcpServerName.MatchString(server.Name):
		return errors.New(".name must be a letter and then up to 31 letters, digits, '_' and '-'")
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "":
		return errors.New(".url must be an http or https address")
	case address.User != nil:
		return errors.New(".url must hold no user or password; put them in headers, which are never shown")
	}
	for name, value := range server.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return errors.New(".headers has a name or a value that HTTP does not allow")
		}
		if isReservedHeader(http.CanonicalHeaderKey(name)) {
			return fmt.Errorf(".headers cannot set %s", name)
		}
	}
	if server.Size() > maxMCPServerBytes {
		return fmt.Errorf(" must be at most %d bytes", maxMCPServerBytes)
	}
	return nil
}

// isReservedHeader knows those of the protocol, and those by which Parley says who is calling.
func isReservedHeader(name string) bool {
	return strings.HasPrefix(name, "Parley-") || strings.HasPrefix(name, "Mcp-") || strings.HasPrefix(name, "Content-") ||
		slices.Contains([]string{"Host", "Accept", "Connection", "Transfer-Encoding"}, name)
}
