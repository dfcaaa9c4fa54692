package main

import (
	"fmt"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/gpu"
	"github.com/kerf-gnn/kerf/internal/protocol"
	"github.com/kerf-gnn/kerf/worker"
)

func useGPU(options *worker.JoinOptions, index, workers int) error {
	if workers != 0 && workers != 1 {
		return fault.Inputf("--gpu starts one worker, not --workers %d; run the command once for each GPU", workers)
	}
	inventory, err := gpu.Find()
	if err != nil {
		return fmt.Errorf("--gpu: %w", err)
	}
	card, err := inventory.Card(index)
	options.GPUs, options.Executable = []protocol.GPU{card}, inventory.Executable
	return err
}
