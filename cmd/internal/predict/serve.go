package predict

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"runtime/debug"
	"time"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Limits on a request.
const (
	maxBody   = 4 << 20
	maxHeader = 16 << 10
	maxIDs    = 10_000 // to predict, or as neighbours
)

// Server says what to serve, and where.
type Server struct {
	Source
	Listen  string
	Timeout time.Duration // to read a request, and again to answer it
}

// Serve answers requests until ctx ends. It prints its address to stdout once it is ready.
func (s Server) Serve(ctx context.Context, stdout, notes io.Writer) error {
	if s.Timeout <= 0 {
		return fault.Inputf("--timeout %v: it must be more than 0", s.Timeout)
	}
	end, err := scratch.Within(s.MemoryBudget)
	if err != nil {
		return err
	}
	defer end()
	began := time.Now()
	listener, err := net.Listen("tcp", s.Listen)
	if err != nil {
		return fault.Inputf("--listen %s: %w", s.Listen, err)
	}
	defer listener.Close()
	p, err := s.open(ctx, notes, false)
	if err != nil {
		return err
	}
	answering, err := newService(ctx, p)
	if err != nil {
		return err
	}
	debug.FreeOSMemory()
	debug.SetGCPercent(25) // by default the requests' garbage may grow as large as the graph

	handler := answering.handler(s.Timeout)
	if listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		handler = onlyLocalNames(handler)
	} else {
		fmt.Fprintf(notes, "note: other hosts can reach %s, and the server asks for no password\n", listener.Addr())
	}
	fmt.Fprint(notes, scratch.Report())
	fmt.Fprintf(notes, "predicted %d %ss in %.1f ms; peak memory %.1f MiB\n",
		p.graph.Examples(), p.model.Encoding.Noun(), milliseconds(time.Since(began)), peakMiB())
	fmt.Fprintf(stdout, "listening on http://%s\n", listener.Addr())

	server := &http.Server{Handler: handler, ReadTimeout: s.Timeout, WriteTimeout: 2 * s.Timeout, IdleTimeout: time.Minute, MaxHeaderBytes: maxHeader}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		// The timeouts bound the wait for open requests.
		return errors.Join(ctx.Err(), server.Shutdown(context.WithoutCancel(ctx)))
	}
}

func (s *service) handler(timeout time.Duration) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, s.health()) })
	routes.Handle("POST /predict", s.handle(s.answer, timeout))
	routes.Handle("POST /explain", s.handle(s.explain, timeout))
	return routes
}

func (s *service) handle(answer endpoint, timeout time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), timeout)
		defer cancel()
		switch err := s.respond(ctx, w, http.MaxBytesReader(w, r.Body, maxBody), answer); {
		case err == nil:
		case errors.As(err, new(*http.MaxBytesError)):
			refuse(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("a request may have at most %d bytes", maxBody))
		case errors.Is(err, os.ErrDeadlineExceeded), ctx.Err() != nil && !fault.IsInput(err):
			refuse(w, http.StatusServiceUnavailable, fmt.Sprintf("no answer within %v; try again, or raise --timeout", timeout))
		case fault.IsInput(err):
			refuse(w, http.StatusBadRequest, err.Error())
		default:
			refuse(w, http.StatusInternalServerError, err.Error())
		}
	}
}

// onlyLocalNames keeps out web pages, whose own names can be pointed at loopback.
func onlyLocalNames(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := (&url.URL{Host: r.Host}).Hostname()
		if address, _ := netip.ParseAddr(name); name != "localhost" && !address.IsLoopback() {
			refuse(w, http.StatusForbidden, "ask for the host localhost or a loopback address")
			return
		}
		next.ServeHTTP(w, r)
	})
}

func refuse(w http.ResponseWriter, status int, cause string) {
	reply(w, status, map[string]string{"error": cause})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only when the client has gone
}
