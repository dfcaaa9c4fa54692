// Package exchange is an all-to-all of float rows between the workers of one job, like MPI_Ialltoallv.
package exchange

import "context"

// Counts says how many rows each worker sends to each in a round:
// Counts[from][to], by rank. A worker may send rows to itself.
type Counts [][]int

// Exchange runs all-to-all rounds, of which all-gather, all-reduce and reduce-scatter are made. Every worker calls
// Start, Wait and Release once per round, with the same counts and width. After an error it is good only for Close.
type Exchange interface {
	// Rank is this worker's place among the job's Size workers.
	Rank() int
	Size() int
	// Remote reports whether some peer is reached over the network, so that
	// work done between Start and Wait hides the transfer.
	Remote() bool
	// Start sends this worker's rows. It calls fill once for each peer that
	// gets any, with room for exactly those rows.
	Start(ctx context.Context, counts Counts, width int, fill func(peer int, rows []float32)) error
	// Wait returns the rows sent to this worker, in the order of their
	// senders' ranks. They are valid until Release.
	Wait(ctx context.Context) ([]float32, error)
	// Release lets peers overwrite the rows that Wait returned.
	Release()
	// SentBytes is the size of all rows sent to other workers so far.
	SentBytes() int64
	Close() error
}
