//go:build kerfcuda

// Command worker-cuda is the worker process that `coordinator --device cuda`
// and `worker --gpu N` start. Run by hand, it lists this host's GPUs as JSON.
package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/kerf-gnn/kerf/internal/device/cuda"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/host/gpu"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	worker "github.com/kerf-gnn/kerf/worker/cuda"
)

func main() {
	worker.ServeIfLaunched()
	err := list()
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", gpu.Program, err)
	}
	os.Exit(fault.ExitStatus(err))
}

func list() error {
	if len(os.Args) > 1 {
		return fault.Inputf("this program takes no arguments; `coordinator --device cuda` and `worker --join URL --gpu N` start it")
	}
	cards, err := cuda.Cards()
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(gpu.Inventory{Version: protocol.ThisVersion(), Cards: cards})
}
