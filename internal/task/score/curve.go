package score

import "iter"

// CurvePoint is what one threshold gives. FalseAlarms is the share of the negatives that reach it.
type CurvePoint struct{ Recall, Precision, FalseAlarms float64 }

// Curve yields a point for each threshold, from the highest.
func (r Ranking) Curve() iter.Seq[CurvePoint] {
	return func(yield func(CurvePoint) bool) {
		for _, at := range r.steps {
			point := CurvePoint{
				Recall: ratio(at.positives, r.positives), Precision: ratio(at.positives, at.positives+at.negatives),
				FalseAlarms: ratio(at.negatives, r.negatives),
			}
			if !yield(point) {
				return
			}
		}
	}
}
