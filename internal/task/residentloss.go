package task

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// residentLoss is hostLoss on a device.Resident.
type residentLoss struct {
	terms
	resident device.Resident
	// all has every row, and no weights.
	all device.ValueTargets
	// entropies, if any, are the teacher's.
	entropies []float64
}

// newResidentLoss has encode write the label of each training row, which has so many values, into zeros.
func newResidentLoss(spec Spec, s Shard, width int, encode func(dst []float32, row int32)) *residentLoss {
	labels := NewTable(len(s.Nodes), width)
	for _, row := range s.In(graph.Train) {
		encode(labels.Row(row), row)
	}
	l := &residentLoss{terms: newTerms(spec, s), resident: s.Backend.(device.Resident)}
	l.all = device.ValueTargets{Labels: s.Backend.Wrap(len(s.Nodes), width, labels.Values, nil), Temperature: float32(spec.Temperature)}
	if s.Teacher.Width > 0 {
		l.all.Teacher = s.Backend.Wrap(len(s.Nodes), width, s.Teacher.Values, nil)
	}
	return l
}

func (l *residentLoss) Batch(_ int, rows []int32) (Batch, error) { return l.batch(rows, l.newBatch) }

func (l *residentLoss) newBatch(rows []int32, ofLabels, ofTeacher []float32) Batch {
	entropy := weighedSum(l.entropies, rows, ofTeacher)
	return Batch{Rows: rows, Loss: func(outputs device.Matrix, total *float64) (device.Matrix, error) {
		targets := l.all
		targets.LabelWeights, targets.TeacherWeights = ofLabels, ofTeacher
		if l.sampled {
			targets.Labels = l.resident.Select(targets.Labels, rows)
			defer targets.Labels.Release()
		}
		if l.sampled && targets.Teacher != nil {
			targets.Teacher = l.resident.Select(targets.Teacher, rows)
			defer targets.Teacher.Release()
		}
		*total -= entropy
		return l.resident.ValueLoss(outputs, targets, total), nil
	}}
}

// Evaluate is as hostLoss's.
func (l *residentLoss) Evaluate(outputs device.Matrix, known Rows) (Partial, error) {
	return l.validation(known).outputs(outputs, known.Nodes), nil
}
