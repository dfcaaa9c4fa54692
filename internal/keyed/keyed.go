// Package keyed draws random numbers that are pure functions of a key and of
// global node numbers, so that they do not depend on which worker asks.
package keyed

// Key names one stream of random numbers.
type Key uint64

// Purpose keeps the streams of one seed apart.
type Purpose int

// The purposes that draw from a run's seed.
const (
	Initialising Purpose = iota + 1
	Dropping
	Withholding
	Sampling
	Shuffling
	Pairing
	Resampling
	Showing
)

// ColumnStride separates the columns of one row's stream. It is odd, so that
// no two columns meet.
const ColumnStride = 0x9e3779b1

// The multipliers of Mix, which the SIMD kernels share.
const (
	MixFirst  = 0x7feb352d
	MixSecond = 0x846ca68b
)

// New returns the stream of a seed for one purpose.
func New(seed uint64, purpose Purpose) Key { return Key(seed).With(0).With(int(purpose)) }

// With derives the stream for a step, layer or other counter (SplitMix64).
func (k Key) With(counter int) Key {
	z := uint64(k) + (uint64(counter)+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return Key(z ^ z>>31)
}

// Of returns a node's 32 random bits.
func (k Key) Of(node int32) uint32 { return uint32(k.With(int(node)) >> 32) }

// At returns 32 random bits for one column of the row whose bits are row.
func At(row uint32, column int32) uint32 { return Mix(row + uint32(column)*ColumnStride) }

// Mix is a bijection whose high bits depend on every bit of x.
func Mix(x uint32) uint32 {
	x = (x ^ x>>16) * MixFirst
	return (x ^ x>>15) * MixSecond
}

// Threshold returns t such that bits>>1 < t with the given probability.
// It fits a signed comparison, the only kind that AVX2 has.
func Threshold(probability float64) uint32 { return uint32(min(probability*(1<<31), 1<<31-1)) }

// Kept is 1 where bits>>1 ≥ threshold and 0 elsewhere. It reads a sign bit,
// because a branch on random bits could not be predicted.
func Kept(bits, threshold uint32) uint32 { return (threshold - 1 - bits>>1) >> 31 }
