package history

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/graph"
)

// halfLives are those of a Summary that names none. Of three years they are 3 hours, 3 days and 4 months.
var halfLives = [...]float64{1e-4, 3e-3, 1e-1}

// FewValues is how many values can afford their Sums.
const FewValues = 4

// Summary says how some rows become features. With n rows, S the sum of a value over them, and
// Squash(x) = sign(x)·ln(1+|x|), those are:
//
//	Squash(n)/2
//	with Ages: the nearness of the last row and of the first, and Squash(n) under each half-life
//	for each value:
//	    S/(n+Prior)
//	    with a Span: the recent mean, to which each moment gives half
//	    with a Trend: the mean to which each moment gives that share
//	    with Contrasts: how many deviations the asking row's own value lies from that mean, squashed
//	    with Sums: Squash(S), and with a Span that under each half-life
//
// All are 0 without rows, and of the order of 1 with any number, so they need no scaling.
type Summary struct {
	Values int `json:"values"`
	// Prior is the number of rows of zeros that draw a mean of few rows towards 0.
	Prior float64 `json:"prior,omitempty"`
	// Span is the length of the training period, in the unit of the times. It is 0 if they only give an order.
	Span float64 `json:"span,omitempty"`
	Ages bool    `json:"ages,omitempty"`
	Sums bool    `json:"sums,omitempty"`
	// Contrasts is for a question that is a row with the same values.
	Contrasts bool `json:"contrasts,omitempty"`
	// HalfLives are shares of the Span.
	HalfLives []float64 `json:"half_lives,omitempty"`
	Trend     float64   `json:"trend,omitempty"`
}

func (s *Summary) halfLives() []float64 {
	if s.HalfLives == nil {
		return halfLives[:]
	}
	return s.HalfLives
}

// Width returns the number of features. It may be called on nil.
func (s *Summary) Width() int {
	if s == nil {
		return 0
	}
	ofRows, perValue := s.Layout()
	return ofRows + s.Values*perValue
}

// Layout returns the number of features that the rows' number and ages take, and that each value takes after them.
func (s *Summary) Layout() (ofRows, perValue int) {
	ofRows, perValue = 1, 1
	if s.Ages {
		ofRows += 2 + len(s.halfLives())
	}
	if s.Sums {
		perValue++
	}
	if s.Contrasts {
		perValue++
	}
	if s.Span > 0 {
		perValue++
	}
	if s.Trend > 0 {
		perValue++
	}
	if s.Span > 0 && s.Sums {
		perValue += len(s.halfLives())
	}
	return ofRows, perValue
}

// AddMeans adds weight times each value's mean, or its recent one, from a summary's features. It returns the share that
// zeros have in those means. For recent ones that is taken as if no two rows had one time.
func (s *Summary) AddMeans(means []float32, weight float32, features []float32, recent bool) (zeros float32) {
	first, perValue := s.Layout()
	count := Unsquash(2 * float64(features[0]))
	zeros = float32(s.Prior / (count + s.Prior))
	if recent {
		first, zeros = first+1, float32(math.Exp2(-count))
	}
	for i := range means {
		means[i] += weight * features[first+i*perValue]
	}
	return zeros
}

// Valid reports whether a stored summary can be used.
func (s *Summary) Valid() bool {
	const mostValues, mostHalfLives = 1 << 16, 16
	return s.Values >= 0 && s.Values <= mostValues && s.Prior >= 0 && s.Span >= 0 && s.Trend >= 0 && s.Trend <= 1 &&
		(s.Span > 0 || !s.Ages && s.Trend == 0) && len(s.HalfLives) <= mostHalfLives
}

// Log is what a summary is made of.
type Log struct {
	// Times says from when each row is known, and is NaN for one that never is. If nil, all always are.
	Times  []float64
	Values graph.Features // dense
	// Sources has, for each row, that of its Values. If nil, they have a row for each.
	Sources []int32
}

// Walk goes along one entity's rows, and holds the sums of those that it has passed.
type Walk struct {
	*Summary
	log  *Log
	rows []int32 // still ahead

	first, last float64 // the times of the rows behind
	// Each of these has the count, and then the values. faded is as of the last row.
	sums, squares, recent, trend, moment []float64
	faded                                [][]float64

	left []float64 // the result of fades
}

// NewWalk returns one that can be started any number of times.
func (s *Summary) NewWalk(log *Log) *Walk {
	totals := func() []float64 { return make([]float64, 1+s.Values) }
	w := &Walk{Summary: s, log: log, sums: totals(), squares: totals(), recent: totals(), trend: totals(), moment: totals()}
	for range s.halfLives() {
		w.faded, w.left = append(w.faded, totals()), append(w.left, 0)
	}
	return w
}

// Start goes to the beginning of an entity's rows.
func (w *Walk) Start(rows []int32) {
	w.rows = rows
	clear(w.sums)
	clear(w.squares)
	clear(w.recent)
	clear(w.trend)
	for _, faded := range w.faded {
		clear(faded)
	}
}

// Advance passes the rows that are known strictly before now, which never falls during a walk.
func (w *Walk) Advance(now float64) {
	if w.log.Times == nil {
		for _, row := range w.rows {
			w.add(w.sums, row, 1)
		}
		w.rows = nil
		return
	}
	// Rows of one time are taken together, so their order makes no difference.
	var at float64
	for ; len(w.rows) > 0; w.rows = w.rows[1:] {
		time := w.log.Times[w.rows[0]]
		if math.IsNaN(time) {
			continue
		}
		if time >= now {
			break
		}
		if time != at {
			w.endMoment(at)
		}
		at = time
		w.add(w.moment, w.rows[0], 1)
	}
	w.endMoment(at)
}

// Weigh adds to a row's weight. With -1 it takes a row out of its own summary; that needs a log without times.
func (w *Walk) Weigh(row int32, weight float64) { w.add(w.sums, row, weight) }

// add enters a row in some totals, and in the squares.
func (w *Walk) add(totals []float64, row int32, weight float64) {
	totals[0] += weight
	if w.log.Sources != nil {
		row = w.log.Sources[row]
	}
	_, values := w.log.Values.Row(int(row))
	for i, value := range values {
		totals[1+i] += weight * float64(value)
		w.squares[1+i] += weight * float64(value) * float64(value)
	}
}

// endMoment adds the rows of one time to the sums.
func (w *Walk) endMoment(at float64) {
	count := w.moment[0]
	if count == 0 {
		return
	}
	if w.sums[0] == 0 {
		w.first, w.last = at, at
	}
	for i, sum := range w.moment {
		w.sums[i] += sum
		w.recent[i] = (w.recent[i] + sum/count) / 2
		w.trend[i] += w.Trend * (sum/count - w.trend[i])
	}
	for h, fade := range w.fades(at) {
		for i, sum := range w.moment {
			w.faded[h][i] = fade*w.faded[h][i] + sum
		}
	}
	w.last = at
	clear(w.moment)
}

// fades returns what is left of the last row by now, under each half-life.
func (w *Walk) fades(now float64) []float64 {
	const forgotten = 40 // half-lives; further on come denormal numbers, which are slow
	clear(w.left)
	for h, share := range w.halfLives() {
		if passed := (now - w.last) / (share * w.Span); passed < forgotten {
			w.left[h] = math.Exp2(-passed)
		}
	}
	return w.left
}

// Write sets the Width features of the rows behind, as of now. Only Contrasts read the asking row's own values.
func (w *Walk) Write(features []float32, now float64, own []float32) {
	count := w.sums[0]
	if count == 0 {
		clear(features[:w.Width()])
		return
	}
	features, fades := features[:0], w.fades(now)
	put := func(value float64) { features = append(features, float32(value)) }
	putFaded := func(i int) {
		for h, fade := range fades {
			put(Squash(fade * w.faded[h][i]))
		}
	}
	put(Squash(count) / 2)
	if w.Ages {
		put(Nearness(now-w.last, w.Span))
		put(Nearness(now-w.first, w.Span))
		putFaded(0)
	}
	for i := 1; i <= w.Values; i++ {
		put(w.sums[i] / (count + w.Prior))
		if w.Span > 0 {
			put(w.recent[i])
		}
		if w.Trend > 0 {
			put(w.trend[i] / w.trend[0])
		}
		if w.Contrasts {
			put(w.contrast(i, own[i-1]))
		}
		if w.Sums {
			put(Squash(w.sums[i]))
		}
		if w.Sums && w.Span > 0 {
			putFaded(i)
		}
	}
}

// AddShare adds one of so many summaries to their mean.
func AddShare(mean, features []float32, of int) {
	for i, value := range features {
		mean[i] += value / float32(of)
	}
}

// contrast takes the rows to hold one more, a tenth from their mean, so that a few equal ones make no value look extreme.
func (w *Walk) contrast(i int, own float32) float64 {
	count := w.sums[0]
	mean := w.sums[i] / count
	scatter := max(w.squares[i]-count*mean*mean, 0) + 0.01
	return Squash((float64(own) - mean) / math.Sqrt(scatter/count))
}

// Squash keeps small numbers as they are, and takes the logarithm of large ones.
func Squash(x float64) float64 { return math.Copysign(math.Log1p(math.Abs(x)), x) }

// Unsquash undoes Squash.
func Unsquash(x float64) float64 { return math.Copysign(math.Expm1(math.Abs(x)), x) }
