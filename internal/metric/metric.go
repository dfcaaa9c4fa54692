// Package metric says how the figure that a run is judged by reads: its name, its direction and its unit.
package metric

import (
	"fmt"
	"math"
	"strconv"
)

// Metric is one such figure.
type Metric struct {
	Title         string
	LowerIsBetter bool
	unit          unit
}

type unit int

const (
	share  unit = iota // of 1, shown in percent
	ratio              // at most 1, shown as it is
	amount             // in the label's own unit
)

var metrics = map[string]Metric{
	"r2":   {Title: "R²", unit: ratio},
	"mae":  {Title: "MAE", LowerIsBetter: true, unit: amount},
	"rmse": {Title: "RMSE", LowerIsBetter: true, unit: amount},
	"ap":   {Title: "average precision"},

	"recall": {Title: "Recall@20"},
	"ndcg":   {Title: "NDCG@20"},
}

// Of returns the metric that --metric or a summary names. One that is not listed is a share, and its name is its title.
func Of(name string) Metric {
	if m, listed := metrics[name]; listed {
		return m
	}
	return Metric{Title: name}
}

// Format writes a value with its unit.
func (m Metric) Format(value float64) string {
	if m.unit == share {
		return m.Bare(value) + "%"
	}
	return m.Bare(value)
}

// Optional writes nothing for a value that was not measured.
func (m Metric) Optional(value *float64) string {
	if value == nil {
		return ""
	}
	return m.Format(*value)
}

// Bare writes a value, or a difference of two, without its unit.
func (m Metric) Bare(value float64) string {
	switch size := math.Abs(value); {
	case m.unit == share:
		return fmt.Sprintf("%.1f", 100*value)
	case m.unit == ratio:
		return fmt.Sprintf("%.3f", value)
	case size >= 1000 && size < 1e12:
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 4, 64)
}

// Signed is Bare with a sign.
func (m Metric) Signed(value float64) string {
	if math.Signbit(value) {
		return m.Bare(value)
	}
	return "+" + m.Bare(value)
}

// Points is the word, after a space, that follows a difference of two values. Only shares have one.
func (m Metric) Points() string {
	if m.unit == share {
		return " points"
	}
	return ""
}

// Plotted returns a value on the scale of Axis.
func (m Metric) Plotted(value float64) float64 {
	if m.unit == share {
		return 100 * value
	}
	return value
}

// Axis adds the unit to a chart's title.
func (m Metric) Axis(title string) string {
	if m.unit == share {
		return title + " (%)"
	}
	return title
}

// Merit returns the value with the sign under which higher is better.
func (m Metric) Merit(value float64) float64 {
	if m.LowerIsBetter {
		return -value
	}
	return value
}
