package device

// Handle names an outbox to the other processes of a host.
type Handle [16]int32

// Parcel is some rows in a peer's outbox.
type Parcel struct {
	Sender      int
	Handle      Handle
	First, Rows int
}

// Outboxes carries rows between the devices of one host, without the host's memory. In each round every worker
// calls Post, tells every other its handle, and calls Collect once it has heard from them all.
//
// Post waits for the device, and so for the last round's Collect. A worker that has heard from all in one round
// therefore knows that its outbox of the round before is free, and two outboxes by turns need no other signal.
type Outboxes interface {
	// Post copies the listed rows of m, or all for nil, into an outbox. It borrows both. If the driver
	// cannot share memory, the handle is one that Collect refuses.
	Post(m, rows Matrix) Handle
	// Collect returns the rows of the parcels, one after the other. It wants one from each peer, even without rows.
	Collect(parcels []Parcel, cols int) (Matrix, error)
}
