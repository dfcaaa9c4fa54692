package broker

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

// hostWith is a host whose name, node7, stands for one address, and whose interfaces have others.
func hostWith(named string, own ...string) network {
	names := strings.NewReplacer("node7", named, "localhost", "127.0.0.1")
	return network{
		resolve: func(address string) (*net.TCPAddr, error) { return net.ResolveTCPAddr("tcp", names.Replace(address)) },
		name:    func() (string, error) { return "node7", nil },
		addresses: func() (addresses []net.IP) {
			for _, text := range own {
				addresses = append(addresses, net.ParseIP(text))
			}
			return addresses
		},
	}
}

func TestOtherHostsAreToldAnAddressThatTheyCanUse(t *testing.T) {
	debian, twoCards := hostWith("127.0.1.1", "10.0.0.7"), hostWith("10.1.0.7", "10.0.0.7", "10.1.0.7")
	for _, c := range []struct {
		host                    network
		listen, advertise, want string
	}{
		{debian, "0.0.0.0:4222", "", "0.0.0.0 10.0.0.7 0"},
		{debian, ":4222", "", "0.0.0.0 10.0.0.7 0"},
		{debian, "node7:4222", "node7", "0.0.0.0 node7 0"},
		{debian, "localhost:4222", "", "127.0.0.1 127.0.0.1 0"},
		{debian, "0.0.0.0:4222", "gateway:31000", "0.0.0.0 gateway 31000"},
		{debian, "0.0.0.0:4222", "fd00::7", "0.0.0.0 fd00::7 0"},
		{twoCards, "0.0.0.0:4222", "", "0.0.0.0 10.1.0.7 0"},
		{twoCards, "node7:4222", "", "10.1.0.7 10.1.0.7 0"},
	} {
		r, err := c.host.reach(c.listen, c.advertise)
		require.NoError(t, err)
		require.Equal(t, c.want, fmt.Sprint(r.bind.IP, " ", r.publicHost, " ", r.publicPort))
	}
}

func TestAWorkersServerListensOnOneAddressUnlessToldOtherwise(t *testing.T) {
	debian, twoCards := hostWith("127.0.1.1", "10.0.0.7"), hostWith("10.1.0.7", "10.0.0.7", "10.1.0.7")
	for _, c := range []struct {
		host                    network
		listen, advertise, want string
	}{
		{twoCards, "", "", "10.0.0.7:0 10.0.0.7:0"},
		{twoCards, ":4223", "", "10.0.0.7:4223 10.0.0.7:0"},
		{twoCards, "", "node7", "10.1.0.7:0 node7:0"},
		{twoCards, "10.1.0.7:0", "", "10.1.0.7:0 10.1.0.7:0"},
		{twoCards, "0.0.0.0:4223", "", "0.0.0.0:4223 10.0.0.7:0"},
		{debian, "", "node7", "10.0.0.7:0 node7:0"},
		{debian, "node7:4223", "", "node7:4223 10.0.0.7:0"},
		{debian, "", "192.0.2.1:31000", "10.0.0.7:31000 192.0.2.1:31000"},
		{debian, ":4223", "192.0.2.1:31000", "10.0.0.7:4223 192.0.2.1:31000"},
	} {
		endpoint, err := c.host.endpoint(c.listen, c.advertise)
		require.NoError(t, err)
		options := c.host.options(endpoint, net.ParseIP("10.0.0.7"))
		require.Equal(t, c.want, options.Listen+" "+options.Advertise)
	}
}

func TestAnAddressThatNoOtherHostCanUseNamesAdvertise(t *testing.T) {
	for _, flags := range [][2]string{
		{"node7:4222", ""}, {"0.0.0.0:4222", ""},
		{":4222", "0.0.0.0"}, {":4222", "tls://node7"}, {":4222", "node7:99999"}, {":4222", "two words"},
	} {
		_, err := hostWith("127.0.1.1").reach(flags[0], flags[1])
		require.ErrorContains(t, err, "--advertise", flags)
		require.True(t, fault.IsInput(err))
	}
}

func TestAnAdvertisedServerSpeaksTLSEvenOnLoopback(t *testing.T) {
	server, err := Start(Options{Advertise: "localhost", Secret: "secret"})
	require.NoError(t, err)
	defer server.Close()
	require.Regexp(t, `^tls://localhost:[1-9]\d*$`, server.PublicURL())
	conn, err := wire.Connect(server.PublicURL(), "secret", zap.NewNop())
	require.NoError(t, err)
	defer conn.Close()
	require.False(t, conn.Anonymous())
}
