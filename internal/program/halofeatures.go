package program

import "github.com/kerf-gnn/kerf/internal/device"

// MostHeldHalo is the largest halo, in multiples of a worker's own rows, whose features it keeps.
const MostHeldHalo = 3

// heldHalo is the features of a worker's whole halo. A batch's farthest hop has most of its rows, and the
// features never change, so between hosts they cross once in a run. It is a Halo and a Remote that exchange nothing.
type heldHalo struct {
	asked bool
	rows  device.Matrix // nil if there is no room
}

// holdHalo has the last of a batch's hops read the held halo, if it can. The first call fetches that.
func (v *View) holdHalo(hops []widening) error {
	last := len(hops) - 1
	if !v.Hosts || last < 0 || !hops[last].inPlace {
		return nil
	}
	if !v.held.asked {
		v.held.asked = true
		whole, err := v.shard.WholeHalo()
		if whole != nil {
			v.held.rows, err = fetchCopy(v.Backend, whole, v.Features[0])
		}
		if err != nil {
			return err
		}
	}
	if v.held.rows != nil {
		hops[last].held = v.held
	}
	return nil
}

func (h *heldHalo) Fetch(device.Matrix) (device.Matrix, error) { return h.rows.Retain(), nil }

func (*heldHalo) Return(_, _ device.Matrix) (device.Matrix, error) {
	panic("program: features have no gradient")
}

func (h *heldHalo) Near() Halo { return h }

func (*heldHalo) Routes(Need) (packed, dense Route, _ error) { return nil, nil, nil }

// Release leaves the rows to the view, as they outlive each block.
func (*heldHalo) Release() {}
