package task

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// Training labels as input follow Shi et al., "Masked Label Prediction" (arXiv:2009.03509). A node's output counts
// only in a pass in which its own label is hidden, so no path through its neighbours can bring that label back.

// LabelEncoder turns a label into input columns. A node that shows none has zeros there.
type LabelEncoder interface {
	Width() int
	// Encode writes the label of one of the known rows into dst, which is zero.
	Encode(dst []float32, known Rows, row int32)
}

// oneHot encodes one of so many classes.
type oneHot int

func (classes oneHot) Width() int { return int(classes) }

func (oneHot) Encode(dst []float32, known Rows, row int32) { dst[known.Labels[row]] = 1 }

func (classification) LabelEncoder(outputs int, _ AmountScale) LabelEncoder { return oneHot(outputs) }

// multiHot encodes some of so many tags, and then a 1 that tells no tags from no label.
type multiHot int

func (tags multiHot) Width() int { return int(tags) + 1 }

func (tags multiHot) Encode(dst []float32, known Rows, row int32) {
	for _, tag := range known.Targets.TagsOf(row) {
		dst[tag] = 1
	}
	dst[tags] = 1
}

func (tagging) LabelEncoder(outputs int, _ AmountScale) LabelEncoder { return multiHot(outputs) }

// scaledAmount encodes a number as the output that stands for it, and then a 1 that tells the mean from no label.
type scaledAmount struct{ AmountScale }

func (scaledAmount) Width() int { return 2 }

func (s scaledAmount) Encode(dst []float32, known Rows, row int32) {
	dst[0], dst[1] = float32(s.Forward(known.Targets.Numbers[row])), 1
}

func (regression) LabelEncoder(_ int, scale AmountScale) LabelEncoder { return scaledAmount{scale} }

func (linkPrediction) LabelEncoder(int, AmountScale) LabelEncoder { return nil }

// LabelTable holds the input columns of the training nodes among some rows, and of no others.
type LabelTable struct {
	Table          // its first row is zero
	places []int32 // in Table, by known row
	nodes  []int32
}

// NewLabelTable encodes the labels of the known training rows.
func NewLabelTable(encoder LabelEncoder, known Rows) LabelTable {
	training := known.In(graph.Train)
	t := LabelTable{NewTable(1+len(training), encoder.Width()), make([]int32, len(known.Nodes)), known.Nodes}
	for i, row := range training {
		t.places[row] = int32(1 + i)
		encoder.Encode(t.Row(t.places[row]), known, row)
	}
	return t
}

// Places returns the table's row for each of some known rows, or for nil of all: the row of zeros unless it shows its label.
func (t LabelTable) Places(s Showing, rows []int32) []int32 {
	if rows == nil {
		rows = graph.Span(0, len(t.places))
	}
	places := graph.Pick(t.places, rows)
	for i, row := range rows {
		if places[i] != 0 && s.Hides(t.nodes[row]) {
			places[i] = 0
		}
	}
	return places
}

// On puts the table on a device.
func (t LabelTable) On(b device.Backend) device.Matrix {
	return b.Wrap(len(t.Values)/t.Width, t.Width, t.Values, nil)
}

// Shown returns the input columns of those rows in a pass. It borrows held, the table on the device.
func (t LabelTable) Shown(b device.Backend, held device.Matrix, s Showing, rows []int32) device.Matrix {
	return s.scaled(b, b.Select(held, t.Places(s, rows)))
}

// Listed puts on a device what ShownOfAll reads beside the table: the place and the global number of every row.
func (t LabelTable) Listed(r device.Resident) (places, nodes device.Matrix) {
	return r.List(t.places), r.List(t.nodes)
}

// ShownOfAll is Shown of all rows, with nothing from the host. It borrows its matrices.
func (s Showing) ShownOfAll(r device.Resident, held, places, nodes device.Matrix) device.Matrix {
	if s.folds > 0 {
		places = r.Conceal(places, nodes, s.key, s.fold, s.folds)
		defer places.Release()
	}
	return s.scaled(r, r.Pick(held, places))
}

func (s Showing) scaled(b device.Backend, labels device.Matrix) device.Matrix {
	return b.Affine(labels, slices.Repeat([]float32{s.scale()}, labels.Cols()), nil)
}

// Showing says which training nodes show their labels in a pass: all but one of so many folds, drawn by global number.
type Showing struct {
	key         keyed.Key
	fold, folds uint32
}

const (
	// stepFolds makes half of the training nodes the input of a step, and the other half its loss.
	stepFolds = 2
	// answerFolds is how many further passes it takes to answer for the training nodes.
	answerFolds = 4
)

// ShowAll is for the nodes that have no label to show.
func ShowAll() Showing { return Showing{} }

// ShowInStep draws anew for each step of training.
func ShowInStep(seed uint64, step int) Showing {
	return Showing{key: keyed.New(seed, keyed.Showing).With(step), folds: stepFolds}
}

// AnswerPasses returns those that together answer for every node. They need no seed, so that any process can repeat them.
func AnswerPasses() []Showing {
	passes := []Showing{ShowAll()}
	for fold := range uint32(answerFolds) {
		passes = append(passes, Showing{fold: fold, folds: answerFolds})
	}
	return passes
}

// AnswerPass returns which of the AnswerPasses answers for a row.
func (r Rows) AnswerPass(row int32) int {
	if r.Splits[row] != graph.Train || r.Labels[row] == graph.Unlabelled {
		return 0
	}
	return 1 + int(Showing{folds: answerFolds}.foldOf(r.Nodes[row]))
}

func (s Showing) foldOf(node int32) uint32 { return s.key.Of(node) % s.folds }

// Hides reports whether a training node keeps its label out of the pass.
func (s Showing) Hides(node int32) bool { return s.folds > 0 && s.foldOf(node) == s.fold }

// scale is the factor on the labels that show. As with dropout, it keeps the expected sum over a node's neighbours.
func (s Showing) scale() float32 {
	if s.folds == 0 {
		return 1
	}
	return float32(s.folds) / float32(s.folds-1)
}
