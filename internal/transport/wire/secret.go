package wire

import (
	"crypto/ed25519"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"sync"
	"time"

	"github.com/minio/highwayhash"
	"github.com/nats-io/nats.go"
)

// SecretVariable is the environment variable that holds a run's secret.
const SecretVariable = "KERF_TOKEN"

// Secret admits a process to a run. It is the embedded server's token, the
// source of its certificate, and the key of every message's checksum.
type Secret string

// NewSecret returns 130 random bits as text.
func NewSecret() Secret { return Secret(rand.Text()) }

// String keeps the secret out of logs and errors.
func (Secret) String() string { return "[secret]" }

// key seals the messages of one subject with a keyed checksum, which finds
// both damage and senders without the secret.
type key [sha256.Size]byte

const sealSize = 8

func (s Secret) keyFor(subject string) *key {
	sum := key(sha256.Sum256([]byte(subject + " " + string(s))))
	return &sum
}

func (k *key) seal(data []byte) []byte {
	return binary.LittleEndian.AppendUint64(data, highwayhash.Sum64(data, k[:]))
}

func (k *key) open(message []byte) (data []byte, sealed bool) {
	end := len(message) - sealSize
	if end < 0 {
		return nil, false
	}
	return message[:end], binary.LittleEndian.Uint64(message[end:]) == highwayhash.Sum64(message[:end], k[:])
}

// identity returns the embedded server's private key. Since it follows from
// the secret, a worker can pin the certificate before the coordinator has
// started. The derivation is slow because anyone may ask for the public half.
func (s Secret) identity() (ed25519.PrivateKey, error) {
	derive, _ := identities.LoadOrStore(s, sync.OnceValues(func() ([]byte, error) {
		return pbkdf2.Key(sha256.New, string(s), []byte("kerf server identity"), 200_000, ed25519.SeedSize)
	}))
	seed, err := derive.(func() ([]byte, error))()
	if err != nil {
		return nil, err
	}
	return ed25519.NewKeyFromSeed(seed), nil
}

// identities spares a process one derivation for each host that it dials.
var identities sync.Map

// ServerTLS returns the set-up of a server whose certificate the secret pins.
func (s Secret) ServerTLS() (*tls.Config, error) {
	private, err := s.identity()
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{NotBefore: time.Now(), NotAfter: time.Now().AddDate(10, 0, 0)}
	template.Subject.CommonName = "kerf"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
	}, nil
}

var errUntrusted = errors.New("the server's certificate neither belongs to this secret nor is signed by a trusted authority")

// pinCertificate is the option to accept only the secret's own certificate.
func (s Secret) pinCertificate(options *nats.Options) error {
	private, err := s.identity()
	if err != nil {
		return err
	}
	options.Secure = true
	options.TLSConfig = &tls.Config{
		MinVersion:         tls.VersionTLS13,
		InsecureSkipVerify: true, // the pin stands in for names and authorities
		VerifyConnection: func(state tls.ConnectionState) error {
			if !private.Public().(ed25519.PublicKey).Equal(state.PeerCertificates[0].PublicKey) {
				return errUntrusted
			}
			return nil
		},
	}
	return nil
}
