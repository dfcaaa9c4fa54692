// Command chaos trains again and again while it kills and freezes workers, cuts the links between hosts, moves a
// host to another address, restarts the NATS server and kills the coordinator. Every round must end with the model
// of an undisturbed run, with no hang and no orphan. It uses only loopback addresses.
//
//	make build && go run ./scripts/chaos --dataset cora --data-dir DIR
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"sync/atomic"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
)

func main() {
	serveIfBroker()
	var s setup
	pflag.StringVar(&s.bin, "bin", "bin", "the folder with coordinator and worker")
	pflag.StringVar(&s.dir, "keep", "", "a folder that keeps the undisturbed runs for a later call with the same build and data")
	pflag.IntVar(&s.epochs, "epochs", 100, "of each model")
	dataset := pflag.String("dataset", "cora", "the data set; empty is the generated demo graph")
	dataDir := pflag.String("data-dir", os.Getenv("KERF_DATA_DIR"), "where it is looked for")
	first := pflag.Uint64("first", 1, "the first round's seed")
	rounds := pflag.Uint64("rounds", 50, "the number of rounds")
	jobs := pflag.Int("jobs", 1, "the rounds that run side by side; most of a round is waiting")
	pflag.Parse()
	if *dataset != "" {
		s.data = []string{"--dataset", *dataset}
	}
	if *dataset != "" && *dataDir != "" {
		s.data = append(s.data, "--data-dir", *dataDir)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := s.playAll(ctx, *first, *rounds, *jobs)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(1)
	}
}

func (s *setup) playAll(ctx context.Context, first, rounds uint64, jobs int) (err error) {
	if s.dir == "" {
		if s.dir, err = os.MkdirTemp("", "kerf-chaos-"); err != nil {
			return err
		}
		defer func() {
			if err == nil {
				err = os.RemoveAll(s.dir)
			}
		}()
	}
	if rounds == 1 {
		return s.playOne(ctx, first)
	}
	// Each round is a process, so that it knows which orphans are its own.
	var running errgroup.Group
	var passed atomic.Uint64
	running.SetLimit(max(jobs, 1))
	for seed := first; seed < first+rounds && ctx.Err() == nil; seed++ {
		running.Go(func() error {
			arguments := []string{"--keep", s.dir, "--first", strconv.FormatUint(seed, 10), "--rounds", "1"}
			round := exec.Command("/proc/self/exe", append(os.Args[1:len(os.Args):len(os.Args)], arguments...)...)
			round.Stdout, round.Stderr = os.Stdout, os.Stderr
			if round.Run() == nil {
				passed.Add(1)
			}
			return nil
		})
	}
	_ = running.Wait() // each round has said how it ended
	if passed.Load() < rounds {
		return fmt.Errorf("only %d of %d rounds passed", passed.Load(), rounds)
	}
	fmt.Printf("all %d rounds passed\n", rounds)
	return nil
}

func (s *setup) playOne(ctx context.Context, seed uint64) error {
	plan := drawPlan(seed, s.epochs)
	verdict, err := s.play(ctx, plan)
	if err != nil {
		return fmt.Errorf("round %d (%v): %w\nits files are in %s; repeat it with --first %d --rounds 1", seed, plan, err, s.dir, seed)
	}
	fmt.Printf("round %3d  %v: %s\n", seed, plan, verdict)
	return nil
}
