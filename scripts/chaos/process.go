package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/kerf-gnn/kerf/internal/transport/wire/broker"
)

// process is a child of this program.
type process struct {
	*exec.Cmd
	done chan struct{}
}

func start(command *exec.Cmd, log io.Writer) (*process, error) {
	command.Stderr = log
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &process{command, make(chan struct{})}
	go func() {
		defer close(p.done)
		_ = command.Wait() // ProcessState tells the rest
	}()
	return p, nil
}

func (p *process) running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// kill accepts a process that is nil or has ended.
func (p *process) kill() {
	if p != nil {
		_ = p.Process.Kill()
		<-p.done
	}
}

// children returns the processes that parent has started or adopted.
func children(parent int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	for _, list := range lists {
		text, _ := os.ReadFile(list) // the thread may have ended
		for field := range strings.FieldsSeq(string(text)) {
			pid, _ := strconv.Atoi(field)
			pids = append(pids, pid)
		}
	}
	return pids
}

// workers returns the worker processes that p has started.
func (p *process) workers() (pids []int) {
	for _, pid := range children(p.Process.Pid) {
		if arguments, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); strings.Contains(string(arguments), "\x00worker-") {
			pids = append(pids, pid)
		}
	}
	return pids
}

// adoptOrphans makes this program the parent of whatever its children leave behind.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// checkOrphans expects no child to be left, and kills any that is.
func checkOrphans() (err error) {
	for deadline := time.Now().Add(2 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		left := children(os.Getpid())
		if len(left) == 0 {
			return err
		}
		for _, pid := range left {
			if ended, _ := unix.Wait4(pid, nil, unix.WNOHANG, nil); ended == 0 && time.Now().After(deadline) {
				err = errors.Join(err, fmt.Errorf("process %d was left running", pid), unix.Kill(pid, unix.SIGKILL))
			}
		}
	}
}

// The NATS server is this program again, so that it can be killed outright.
const (
	listenVariable = "KERF_CHAOS_LISTEN"
	storeVariable  = "KERF_CHAOS_STORE"
)

// startServer returns the process and its host:port.
func startServer(listen, store string, log io.Writer) (*process, string, error) {
	command := exec.Command("/proc/self/exe")
	command.Env = append(os.Environ(), listenVariable+"="+listen, storeVariable+"="+store)
	output, err := command.StdoutPipe()
	if err != nil {
		return nil, "", err
	}
	server, err := start(command, log)
	if err != nil {
		return nil, "", err
	}
	_, err = fmt.Fscanln(output, &listen)
	return server, listen, err
}

func serveIfBroker() {
	listen := os.Getenv(listenVariable)
	if listen == "" {
		return
	}
	server, err := broker.Start(broker.Options{Listen: listen, Secret: secret, StoreDir: os.Getenv(storeVariable)})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(strings.TrimPrefix(server.URL(), "nats://"))
	select {}
}
