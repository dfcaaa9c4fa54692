package wire

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// dial also reaches a server with handshake_first, which shows itself only by saying nothing until TLS has begun.
func dial(urls string, secret Secret, options []nats.Option) (*nats.Conn, error) {
	connection, err := dialTrusted(urls, secret, options)
	if !saidNothing(err) {
		return connection, err
	}
	connection, again := dialTrusted(urls, secret, append(slices.Clone(options), nats.TLSHandshakeFirst()))
	if errors.As(again, new(tls.RecordHeaderError)) { // it does speak first, so the cause was another
		return nil, err
	}
	return connection, again
}

func saidNothing(err error) bool {
	failure, isSocket := errors.AsType[*net.OpError](err)
	return isSocket && failure.Op == "read" || errors.Is(err, io.EOF)
}

// dialTrusted accepts the certificate that the secret pins, which is an embedded
// server's, or one that an authority vouches for. The likelier is tried first.
func dialTrusted(urls string, secret Secret, options []nats.Option) (*nats.Conn, error) {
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

// credentials reads the variables that NATS's own tools read, and reports whether they or the address name a user.
func credentials(urls string) (options []nats.Option, identified bool, err error) {
	if file := os.Getenv("NATS_CA"); file != "" {
		options = append(options, nats.RootCAs(file))
	}
	if file := os.Getenv("NATS_CERT"); file != "" {
		options = append(options, nats.ClientCert(file, os.Getenv("NATS_KEY")))
	}
	identified = true
	switch {
	case strings.Contains(urls, "@"):
	case os.Getenv("NATS_CREDS") != "":
		options = append(options, nats.UserCredentials(os.Getenv("NATS_CREDS")))
	case os.Getenv("NATS_NKEY") != "":
		option, err := nats.NkeyOptionFromSeed(os.Getenv("NATS_NKEY"))
		if err != nil {
			return nil, false, fault.Inputf("NATS_NKEY: %w", err)
		}
		options = append(options, option)
	case os.Getenv("NATS_USER") != "":
		options = append(options, nats.UserInfo(os.Getenv("NATS_USER"), os.Getenv("NATS_PASSWORD")))
	case os.Getenv("NATS_TOKEN") != "":
		options = append(options, nats.Token(os.Getenv("NATS_TOKEN")))
	default:
		identified = false
	}
	for _, option := range options { // these read their files
		if err := option(new(nats.Options)); err != nil {
			return nil, false, fault.Inputf("the NATS_* variables: %w", err)
		}
	}
	return options, identified, nil
}

// userInfo matches one address of a list up to its last "@", and captures the scheme.
var userInfo = regexp.MustCompile(`([^,]*?://)?[^,]*@`)

// Redact returns urls without the credentials in them.
func Redact(urls string) string {
	return userInfo.ReplaceAllString(urls, "$1")
}
