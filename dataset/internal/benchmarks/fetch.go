package benchmarks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/kerf-gnn/kerf/internal/units"
)

const (
	// downloadPatience is how long a server may stay silent.
	downloadPatience = 30 * time.Second
	// downloadTries is how many requests in a row may bring nothing new.
	downloadTries = 4
	// maxUnlistedBytes bounds a file whose size the catalogue does not give.
	maxUnlistedBytes = 1 << 28
	// partSuffix marks the start of a file, from which a later run goes on.
	partSuffix = ".part"
)

// transfer brings one file into its part.
type transfer struct {
	remoteFile
	address string
	part    *os.File
	held    int64 // the bytes in part
	notes   io.Writer
}

// fetch makes path appear once its size and checksum are right.
func (f remoteFile) fetch(ctx context.Context, address, path string, notes io.Writer) error {
	part, err := os.OpenFile(path+partSuffix, os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	t := transfer{remoteFile: f, address: address, part: part, notes: notes}
	if t.held, err = part.Seek(0, io.SeekEnd); err == nil {
		err = t.run(ctx)
	}
	if err := cmp.Or(err, part.Sync(), part.Close()); err != nil {
		if t.held == 0 {
			os.Remove(part.Name())
		}
		return err
	}
	return os.Rename(part.Name(), path)
}

// run goes on for as long as the part grows.
func (t *transfer) run(ctx context.Context) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = 200*time.Millisecond, 3
	furthest, failures := t.held, 0
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := t.try(ctx)
		failures++
		if t.held > furthest {
			furthest, failures = t.held, 0
			pauses.Reset()
		}
		if err != nil && (failures == downloadTries || isUnreachable(err) && furthest == 0) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
		fmt.Fprintf(t.notes, "%s: %v; trying again\n", t.name, err)
	}))
	return err
}

// isUnreachable reports whether no connection was made, as on a host without a network.
func isUnreachable(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && failed.Op == "dial"
}

// try fetches the rest of the file and checks the whole. What fails the check is thrown away.
func (t *transfer) try(ctx context.Context) error {
	resumed := t.held > 0
	if t.size == 0 || t.held < t.size {
		if err := t.request(ctx); err != nil {
			return err
		}
	}
	wrong := t.verify(t.part.Name())
	if wrong == nil {
		return nil
	}
	if !resumed { // otherwise the start may have been at fault
		wrong = backoff.Permanent(wrong)
	}
	return cmp.Or(t.restart(), wrong)
}

func (t *transfer) restart() error {
	t.held = 0
	_, err := t.part.Seek(0, io.SeekStart)
	return cmp.Or(err, t.part.Truncate(0))
}

func (t *transfer) request(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(downloadPatience, func() { cancel(errors.New("the server does not answer")) })
	defer silence.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.address, nil)
	if err != nil {
		return backoff.Permanent(err)
	}
	if t.held > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", t.held))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := t.accept(response); err != nil {
		return err
	}
	return t.receive(response, func() { silence.Reset(downloadPatience) })
}

// accept leaves the part ready for the body of a response.
func (t *transfer) accept(response *http.Response) error {
	refusal := fmt.Errorf("the server answers %s", response.Status)
	continues := strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", t.held))
	switch status := response.StatusCode; {
	case status == http.StatusOK: // the whole file, whatever was asked for
		return t.restart()
	case status == http.StatusPartialContent && continues:
		return nil
	case status == http.StatusPartialContent, status == http.StatusRequestedRangeNotSatisfiable:
		return cmp.Or(t.restart(), refusal)
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return refusal
	}
	return backoff.Permanent(refusal)
}

func (t *transfer) receive(response *http.Response, heard func()) error {
	shown := progress{transfer: t, heard: heard, began: time.Now(), total: t.size}
	if t.size == 0 && response.ContentLength > 0 {
		shown.total = t.held + response.ContentLength
	}
	count, err := io.Copy(io.MultiWriter(t.part, &shown), io.LimitReader(response.Body, t.mostBytes()+1-t.held))
	shown.show("\n")
	t.held += count
	if err == nil && response.ContentLength < 0 && t.held < t.size {
		err = io.ErrUnexpectedEOF // without a length, a dropped connection looks like the end
	}
	if err != nil {
		return fmt.Errorf("the download broke off after %d bytes: %w", t.held, err)
	}
	return nil
}

func (f remoteFile) mostBytes() int64 { return cmp.Or(f.size, maxUnlistedBytes) }

// verify compares a file with what the catalogue says of it.
func (f remoteFile) verify(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	digest := sha256.New()
	size, err := io.Copy(digest, file)
	switch sum := hex.EncodeToString(digest.Sum(nil)); {
	case err != nil:
		return err
	case size > f.mostBytes() || size < f.size:
		return fmt.Errorf("its size is %d bytes instead of %d", size, f.mostBytes())
	case f.sha256 != "" && sum != f.sha256:
		return fmt.Errorf("its SHA-256 is %s instead of %s", sum, f.sha256)
	}
	return nil
}

// progress keeps one line about a response up to date. A library's bar would bring Unicode's tables into predict.
type progress struct {
	*transfer
	heard           func()
	received, total int64 // total is 0 where it is not known
	began, shown    time.Time
}

func (p *progress) Write(data []byte) (int, error) {
	p.heard()
	p.received += int64(len(data))
	if time.Since(p.shown) >= time.Second {
		p.show("")
	}
	return len(data), nil
}

func (p *progress) show(end string) {
	p.shown = time.Now()
	done, rate := p.held+p.received, float64(p.received)/max(p.shown.Sub(p.began).Seconds(), 0.1)
	line := fmt.Sprintf("%s at %s/s", units.Bytes(done), units.Bytes(int64(rate)))
	if done < p.total && rate > 0 {
		line += fmt.Sprintf(", %d%%, %s left", 100*done/p.total, units.Duration(float64(p.total-done)/rate))
	}
	fmt.Fprintf(p.notes, "\rdownloading %s: %-50s%s", p.name, line, end)
}
