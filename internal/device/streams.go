package device

// Streams passes matrices to and from the host a run of rows at a time, so that they need never exist whole.
type Streams interface {
	// Scan takes over m, and calls visit with each run of its rows, in order. visit must not call the back end.
	Scan(m Matrix, visit func(rows []float32))
	// Generate returns the matrix whose rows the host writes when they are needed.
	Generate(rows, cols int, source Source) Matrix
	// Advance is Materialise until enough says so, which it then must go on saying. It may be asked on any thread.
	// Where the work stops changes no result.
	Advance(m Matrix, enough func() bool)
}

// Source is the values of a generated matrix.
type Source struct {
	// Add adds a run of rows, from first on, to zeros. It may be called on several threads, and again for the same rows.
	Add func(first int, rows []float32)
	// Done, unless nil, is called when Add is needed no longer.
	Done func()
	// Zeros, if not 0, says that the values are a ReLU's, and about which share of them is zero.
	Zeros float64
}
