package wire

import (
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// hostName also keeps a join line safe to paste into a shell.
var hostName = regexp.MustCompile(`^\w[\w.-]*$`)

// ParseAdvertised reads the value of --advertise: a host, and a port or else 0.
func ParseAdvertised(text string) (host string, port int, err error) {
	host, digits, err := net.SplitHostPort(text)
	if err != nil {
		host, digits = strings.Trim(text, "[]"), "0"
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	address := net.ParseIP(host)
	if err != nil || address.IsUnspecified() || address == nil && !hostName.MatchString(host) {
		return "", 0, fault.Inputf("--advertise %q: give the name or address by which other hosts reach this one, "+
			"such as node7 or 10.0.0.7:4222", text)
	}
	return host, int(number), nil
}
