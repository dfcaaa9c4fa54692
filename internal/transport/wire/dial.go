package wire

import (
	"crypto/tls"
	"errors"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// serverSilence is how long a server may send nothing, not even the answer to a
// ping. It lets a worker reach another before the coordinator gives it up.
const serverSilence = 2 * time.Second

// dialer makes sockets that fail when the server falls silent. The client would
// count unanswered pings instead, but on a slow link answers queue behind rows.
type dialer struct{}

func (dialer) Dial(network, address string) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, serverSilence)
	if err != nil {
		return nil, err
	}
	return socket{conn}, nil
}

type socket struct{ net.Conn }

func (s socket) Read(room []byte) (int, error) {
	_ = s.SetReadDeadline(time.Now().Add(serverSilence)) // if it is closed, Read says so
	return s.Conn.Read(room)
}

// dial accepts the certificate that the secret pins, which is an embedded
// server's, or one that an authority vouches for. The likelier is tried first.
func dial(urls string, secret Secret, options []nats.Option) (*nats.Conn, error) {
	pinned := append(slices.Clone(options), secret.pinCertificate)
	if strings.HasPrefix(urls, "tls://") {
		if connection, err := nats.Connect(urls, pinned...); !errors.Is(err, errUntrusted) {
			return connection, err
		}
	}
	connection, err := nats.Connect(urls, options...)
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return nats.Connect(urls, pinned...)
	}
	return connection, err
}

// credentials reads the variables that NATS's own tools read. Without any,
// the secret is the token.
func credentials(urls string, secret Secret) ([]nats.Option, error) {
	var options []nats.Option
	if file := os.Getenv("NATS_CA"); file != "" {
		options = append(options, nats.RootCAs(file))
	}
	if file := os.Getenv("NATS_CERT"); file != "" {
		options = append(options, nats.ClientCert(file, os.Getenv("NATS_KEY")))
	}
	switch {
	case strings.Contains(urls, "@"):
	case os.Getenv("NATS_CREDS") != "":
		options = append(options, nats.UserCredentials(os.Getenv("NATS_CREDS")))
	case os.Getenv("NATS_NKEY") != "":
		option, err := nats.NkeyOptionFromSeed(os.Getenv("NATS_NKEY"))
		if err != nil {
			return nil, fault.Inputf("NATS_NKEY: %w", err)
		}
		options = append(options, option)
	case os.Getenv("NATS_USER") != "":
		options = append(options, nats.UserInfo(os.Getenv("NATS_USER"), os.Getenv("NATS_PASSWORD")))
	case os.Getenv("NATS_TOKEN") != "":
		options = append(options, nats.Token(os.Getenv("NATS_TOKEN")))
	default:
		options = append(options, nats.Token(string(secret)))
	}
	for _, option := range options { // these read their files
		if err := option(new(nats.Options)); err != nil {
			return nil, fault.Inputf("the NATS_* variables: %w", err)
		}
	}
	return options, nil
}

// Redact returns urls without the credentials in them.
func Redact(urls string) string {
	list := strings.Split(urls, ",")
	for i, address := range list {
		if at := strings.LastIndex(address, "@"); at >= 0 {
			scheme, _, found := strings.Cut(address[:at], "://")
			if list[i] = address[at+1:]; found {
				list[i] = scheme + "://" + list[i]
			}
		}
	}
	return strings.Join(list, ",")
}
