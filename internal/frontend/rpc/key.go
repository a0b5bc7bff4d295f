package rpc

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// KeyFile, in the user's state folder, holds the one key and certificate that both ends present.
const KeyFile = "daemon.key"

// loadKey returns settings for either end, which accept no peer but a holder of the same key.
// In TLS 1.3 a client shows nothing of its own until the server has proved that.
func loadKey(home string) (*tls.Config, error) {
	path := filepath.Join(home, KeyFile)
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Mode().Perm()&0o077 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return nil, fmt.Errorf("%s is not private to this user", path)
	}
	pair, err := tls.LoadX509KeyPair(path, path)
	if err != nil {
		return nil, fmt.Errorf("%s is unusable: %w", path, err)
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(pair.Leaf)
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{pair}, ServerName: loopback,
		RootCAs: trusted, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert, SessionTicketsDisabled: true,
	}, nil
}

// ensureKey makes a key if there is none, or if it is damaged or others could have read it.
func ensureKey(home string, warn func(string)) (*tls.Config, error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(home, "daemon.lock"))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	config, err := loadKey(home)
	if err == nil {
		return config, nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		warn(err.Error() + ": making a new key")
		// The new file would inherit its permissions.
		if err := os.Remove(filepath.Join(home, KeyFile)); err != nil {
			return nil, err
		}
	}
	key, err := newKey()
	if err == nil {
		err = renameio.WriteFile(filepath.Join(home, KeyFile), key, 0o600, renameio.WithStaticPermissions(0o600), renameio.WithTempDir(home))
	}
	if err != nil {
		return nil, err
	}
	return loadKey(home)
}

func newKey() ([]byte, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	// Trust lies in holding the file, so no setting of the clock may end it.
	template := &x509.Certificate{
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC),
		IPAddresses: []net.IP{net.ParseIP(loopback)}, KeyUsage: x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	secret, err := x509.MarshalPKCS8PrivateKey(private)
	return slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}),
	), err
}
