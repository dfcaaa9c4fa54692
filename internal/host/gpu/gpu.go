// Package gpu finds the program that computes on GPUs, and asks it which there
// are. It needs no CUDA itself: a program that links the driver cannot even
// start without one.
package gpu

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// Program is the name of the worker for GPUs. Run by hand, it prints its Inventory as JSON.
const Program = "worker-cuda"

// askTimeout allows for a driver that has first to wake many cards.
const askTimeout = time.Minute

// Inventory is what Program finds on this host.
type Inventory struct {
	Version protocol.Version
	Cards   []protocol.GPU
	// Executable is where Program lies.
	Executable string `json:"-"`
}

// Find looks for Program beside the running one and then on the PATH. Its
// inventory has at least one card.
var Find = sync.OnceValues(find)

func find() (Inventory, error) {
	self, err := os.Executable()
	if err != nil {
		return Inventory{}, err
	}
	for _, name := range []string{filepath.Join(filepath.Dir(self), Program), Program} {
		if path, err := exec.LookPath(name); err == nil {
			return ask(path)
		}
	}
	return Inventory{}, fault.Inputf("GPUs need the program %s, which is neither in %s nor on the PATH; build it with `make cuda`", Program, filepath.Dir(self))
}

// Only returns the inventory with just the card of the given index.
func (i Inventory) Only(index int) (Inventory, error) {
	if index < 0 || index >= len(i.Cards) {
		return i, fault.Inputf("there is no GPU %d: this host has %v", index, i.Cards)
	}
	i.Cards = i.Cards[index : index+1]
	return i, nil
}

// Deal gives each of some workers a card, in turn, if there are any.
func (i Inventory) Deal(workers int) (cards []protocol.GPU) {
	for len(i.Cards) > 0 && len(cards) < workers {
		cards = append(cards, i.Cards[len(cards)%len(i.Cards)])
	}
	return cards
}

func ask(path string) (Inventory, error) {
	patience, cancel := context.WithTimeout(context.Background(), askTimeout)
	defer cancel()
	var complaint bytes.Buffer
	command := exec.CommandContext(patience, path)
	command.Stderr, command.WaitDelay = &complaint, time.Second
	answer, err := command.Output()
	inventory := Inventory{Executable: path}
	switch {
	case err != nil:
		return inventory, explain(path, string(answer)+complaint.String(), err)
	case json.Unmarshal(answer, &inventory) != nil || !inventory.Version.Matches(protocol.ThisVersion()):
		return inventory, fault.Inputf("%s is not of this version of Kerf (%v); build it again with `make cuda`", path, protocol.ThisVersion())
	case len(inventory.Cards) == 0:
		return inventory, fault.Inputf(noCard)
	}
	return inventory, nil
}

const (
	noCard   = "the NVIDIA driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES"
	noDriver = "no NVIDIA driver is installed (libcuda.so.1); install it, or give the container access to the host's"
)

// explain words what Program said, or the loader or gorgonia.org/cu before its own code could run.
func explain(path, said string, exit error) error {
	switch {
	case strings.Contains(said, "libcuda.so"), strings.Contains(said, "UnknownErrorCode:34\n"): // CUDA_ERROR_STUB_LIBRARY
		return fault.Inputf(noDriver)
	case strings.Contains(said, "libcublas"):
		return fault.Inputf("cuBLAS is missing; put the CUDA toolkit's library folder in LD_LIBRARY_PATH (%s)", strings.TrimSpace(said))
	case strings.Contains(said, "NoDevice"):
		return fault.Inputf(noCard)
	case strings.Contains(said, "compute capability"):
		return fault.Inputf("%s", strings.TrimSpace(strings.TrimPrefix(said, Program+":")))
	}
	return fmt.Errorf("%s cannot use the NVIDIA driver; see what nvidia-smi says (%w: %s)", path, exit, strings.TrimSpace(said))
}
