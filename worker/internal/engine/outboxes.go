package engine

import (
	"context"
	"slices"
	"time"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
)

// all reports whether something holds on every worker. It is collective.
func (p *peers) all(holds bool) (bool, error) {
	failures := []float64{1}
	if holds {
		failures[0] = 0
	}
	err := p.allReduce(failures)
	return err == nil && failures[0] == 0, err
}

// tryOutboxes has halos go from card to card, if all workers are on GPUs of one host and a
// trial round brings each the others' ranks. Cards may lack a path between them. It is collective.
func (p *peers) tryOutboxes(backend device.Backend, allowed bool) error {
	size, rank := p.exchange.Size(), p.exchange.Rank()
	if size == 1 || p.exchange.Remote() {
		return nil
	}
	resident, able := backend.(device.Resident)
	if able, err := p.all(able && allowed); !able {
		return err
	}
	own := resident.Wrap(1, 1, []float32{float32(rank)}, nil)
	defer own.Release()
	parcels, err := p.post(resident, own, nil)
	if err != nil {
		return err
	}
	var want []float32
	for i := range parcels {
		parcels[i].Rows, want = 1, append(want, float32(parcels[i].Sender))
	}
	got := make([]float32, len(want))
	arrived, refusal := resident.Collect(parcels, 1)
	if refusal == nil {
		resident.Read(arrived, 0, got)
		arrived.Release()
	}
	works, err := p.all(refusal == nil && slices.Equal(got, want))
	if works {
		p.outboxes = resident
	}
	return err
}

// post fills this worker's outbox, and returns an empty parcel from each peer once theirs are full too.
func (p *peers) post(outboxes device.Outboxes, m, rows device.Matrix) (parcels []device.Parcel, _ error) {
	own := outboxes.Post(m, rows)
	handles, err := allGather(p, own[:])
	for sender := range len(handles) / len(own) {
		if sender != p.exchange.Rank() {
			parcels = append(parcels, device.Parcel{Sender: sender, Handle: device.Handle(handles[sender*len(own):])})
		}
	}
	return parcels, err
}

// allToAllOnCards sends the listed rows of m, or all for nil, which are grouped by their receivers. It borrows both.
func (p *peers) allToAllOnCards(counts exchange.Counts, m, rows device.Matrix) (device.Matrix, error) {
	parcels, err := p.post(p.outboxes, m, rows)
	if err != nil {
		return nil, err
	}
	rank := p.exchange.Rank()
	for i, parcel := range parcels {
		parcels[i].First, parcels[i].Rows = graph.Sum(counts[parcel.Sender][:rank]), counts[parcel.Sender][rank]
	}
	arrived, err := p.outboxes.Collect(parcels, m.Cols())
	if err == nil {
		return arrived, nil
	}
	// The likely cause is that the peer has died or failed, which ends this generation.
	const patience = 10 * time.Second
	select {
	case <-p.ctx.Done():
		return nil, context.Cause(p.ctx)
	case <-time.After(patience):
		return nil, err
	}
}
