package metis

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync/atomic"
	"syscall"

	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// childVariable marks the process that calls METIS. The library is not
// thread-safe, replaces signal handlers and prints, so it gets a process of
// its own, which also gives its memory back.
const childVariable = "KERF_METIS_CHILD"

// replyDescriptor is the child's first extra file; METIS prints to standard output.
const replyDescriptor = 3

// running is the id of the child's process, or 0.
var running atomic.Int64

// Resident returns the bytes that METIS's process holds, or 0 while none runs.
func Resident() int64 { return affinity.ResidentOf(int(running.Load())) }

// ServeIfChild returns at once, unless Split started this process: then it
// answers Split and exits. Call it first in main, and in TestMain.
func ServeIfChild() {
	if os.Getenv(childVariable) == "" {
		return
	}
	if err := serve(os.Stdin, os.NewFile(replyDescriptor, "reply")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// serve replies with the parts, and then the most memory that it held besides the binary.
func serve(in io.Reader, out io.Writer) error {
	var asked request
	if err := gob.NewDecoder(in).Decode(&asked); err != nil {
		return err
	}
	parts, err := asked.call()
	if err != nil {
		return err
	}
	_, peak := affinity.Resident()
	unshared := peak - affinity.ResidentFiles()
	return cmp.Or(binary.Write(out, binary.NativeEndian, parts), binary.Write(out, binary.NativeEndian, unshared))
}

// callInChild answers a request in a child process of the current binary.
func callInChild(ctx context.Context, asked *request) ([]int32, error) {
	if os.Getenv(childVariable) != "" {
		return nil, errors.New("this program must call metis.ServeIfChild first in main")
	}
	var input, complaints bytes.Buffer
	if err := gob.NewEncoder(&input).Encode(asked); err != nil {
		return nil, err
	}
	reply, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reply.Close()

	child := exec.CommandContext(ctx, "/proc/self/exe")
	child.Env = append(os.Environ(), childVariable+"=1")
	child.Stdin, child.Stderr, child.ExtraFiles = &input, &complaints, []*os.File{childEnd}
	// In a group of its own, the child is spared a Ctrl-C, which could reach
	// it before it cancels ctx and so look like a crash.
	child.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	runtime.LockOSThread() // the kernel kills a child when the thread that forked it ends
	defer runtime.UnlockOSThread()
	err = child.Start()
	childEnd.Close()
	parts := make([]int32, len(asked.Offsets)-1)
	if err == nil {
		running.Store(int64(child.Process.Pid))
		defer running.Store(0)
		var peak int64
		err = cmp.Or(binary.Read(reply, binary.NativeEndian, parts), binary.Read(reply, binary.NativeEndian, &peak))
		scratch.CountChild(peak)
		err = cmp.Or(child.Wait(), err)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("running METIS: %w: %.500s", err, bytes.TrimSpace(complaints.Bytes()))
	}
	return parts, nil
}
