// Command chaos trains again and again while it kills and freezes workers,
// restarts the NATS server and kills the coordinator. Every round must end
// with the model of an undisturbed run, with no hang and no orphan.
//
//	make build && go run ./scripts/chaos --dataset cora --data-dir DIR
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/spf13/pflag"
)

func main() {
	serveIfBroker()
	var s setup
	pflag.StringVar(&s.bin, "bin", "bin", "the folder with coordinator and worker")
	pflag.StringVar(&s.dir, "keep", "", "a folder that keeps the undisturbed runs for a later call with the same build and data")
	dataset := pflag.String("dataset", "cora", "the data set")
	dataDir := pflag.String("data-dir", os.Getenv("KERF_DATA_DIR"), "where it is looked for")
	first := pflag.Uint64("first", 1, "the first round's seed")
	rounds := pflag.Uint64("rounds", 50, "the number of rounds")
	pflag.Parse()
	s.data = []string{"--dataset", *dataset}
	if *dataDir != "" {
		s.data = append(s.data, "--data-dir", *dataDir)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := s.playAll(ctx, *first, *rounds)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(1)
	}
}

func (s *setup) playAll(ctx context.Context, first, rounds uint64) (err error) {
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
	for seed := first; seed < first+rounds; seed++ {
		plan := drawPlan(seed)
		verdict, err := s.play(ctx, plan)
		if err != nil {
			return fmt.Errorf("round %d (%v): %w\nits files are in %s; repeat it with --first %d --rounds 1", seed, plan, err, s.dir, seed)
		}
		fmt.Printf("round %2d  %v: %s\n", seed, plan, verdict)
	}
	return nil
}
