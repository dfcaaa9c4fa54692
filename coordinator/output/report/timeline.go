package report

import (
	"maps"
	"slices"

	"gonum.org/v1/plot/plotter"

	"github.com/kerf-gnn/kerf/internal/metric"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// measure picks a figure from an epoch, or nil when the epoch has none.
type measure func(*runfolder.Epoch) *float64

func trainingLoss(e *runfolder.Epoch) *float64   { return &e.Loss }
func validationLoss(e *runfolder.Epoch) *float64 { return e.ValLoss }
func validationAccuracy(e *runfolder.Epoch) *float64 {
	return plotted(metric.Of("accuracy"), e.ValAccuracy)
}

func (r *Run) validationMetric(e *runfolder.Epoch) *float64 { return plotted(r.metric(), e.ValMetric) }

func plotted(by metric.Metric, value *float64) *float64 {
	if value == nil {
		return nil
	}
	return new(by.Plotted(*value))
}

// curve returns a measure by epoch. In isolated mode it is the mean over the
// parts that reached the epoch.
func (r *Run) curve(phase runfolder.Phase, of measure) plotter.XYs {
	sums, counts := map[int]float64{}, map[int]float64{}
	for i := range r.Epochs {
		epoch := &r.Epochs[i]
		if value := of(epoch); epoch.Phase == phase && value != nil {
			sums[epoch.Epoch] += *value
			counts[epoch.Epoch]++
		}
	}
	var points plotter.XYs
	for _, epoch := range slices.Sorted(maps.Keys(sums)) {
		points = append(points, plotter.XY{X: float64(epoch), Y: sums[epoch] / counts[epoch]})
	}
	return points
}

// addCurve adds a line in the given style, if it has any points.
func (c *chart) addCurve(style series, points plotter.XYs) {
	if len(points) > 0 {
		style.points = points
		c.Series = append(c.Series, style)
	}
}

func withData(charts ...chart) []chart {
	return slices.DeleteFunc(charts, func(c chart) bool { return len(c.Series) == 0 })
}

func (r *Run) curveSection() section {
	loss := chart{Title: "Loss", Span: half, xLabel: "epoch"}
	accuracy := chart{Title: "Validation accuracy (%)", Span: half, xLabel: "epoch"}
	chosen := chart{Title: r.metric().Axis("Validation " + r.metric().Title), Span: half, xLabel: "epoch"}
	for _, model := range r.roles() {
		style := series{Name: model.name(), Colour: model.colour}
		loss.addCurve(style, r.curve(model.phase, trainingLoss))
		loss.addCurve(series{Colour: model.colour, Dashes: dotted}, r.curve(model.phase, validationLoss))
		accuracy.addCurve(style, r.curve(model.phase, validationAccuracy))
		chosen.addCurve(style, r.curve(model.phase, r.validationMetric))
	}
	if slices.ContainsFunc(loss.Series, func(s series) bool { return s.Dashes == dotted }) {
		loss.Title = "Loss in training, and dotted in validation"
	}
	s := section{Title: "Training", Charts: withData(loss, accuracy, chosen)}
	if len(s.Charts) == 3 {
		for i := range s.Charts {
			s.Charts[i].Span = third
		}
	}
	if len(r.Epochs) > 0 && r.Epochs[0].Part != nil {
		s.Text = "Each part trains its own models. A curve is the mean over the parts that reached an epoch."
	}
	return s
}

func (r *Run) memorySection() section {
	var processes []string
	samples := map[string]plotter.XYs{}
	var peak float64
	for _, sample := range r.Memory {
		if samples[sample.Process] == nil {
			processes = append(processes, sample.Process)
		}
		samples[sample.Process] = append(samples[sample.Process], plotter.XY{X: sample.Seconds, Y: sample.RSSMiB})
		peak = max(peak, sample.RSSMiB)
	}
	memory := chart{Title: "Resident memory (MiB)", Span: whole, xLabel: "seconds", yRange: &[2]float64{0, peak}, bands: r.phases()}
	memory.addCurve(series{Name: runfolder.CoordinatorProcess, Colour: slate}, samples[runfolder.CoordinatorProcess])
	memory.addCurve(series{Name: runfolder.MetisProcess, Colour: slate, Dashes: dashed}, samples[runfolder.MetisProcess])
	workers := slices.DeleteFunc(processes, func(name string) bool { return name == runfolder.CoordinatorProcess || name == runfolder.MetisProcess })
	for i, name := range workers {
		style := series{Name: name, Colour: nth(i)}
		if len(workers) > paletteSize {
			style = series{Colour: blue}
			if i == 0 {
				style.Name = "each of " + count(len(workers)) + " workers"
			}
		}
		memory.addCurve(style, samples[name])
	}
	return section{Title: "Memory", Charts: withData(memory)}
}

// phases returns the stretches between the coordinator's changes of phase.
func (r *Run) phases() []band {
	colours := map[runfolder.Phase]colour{
		runfolder.Load: slate, runfolder.Partition: green, runfolder.Race: sky,
		runfolder.Teacher: blue, runfolder.Student: orange, runfolder.Comparison: gold, runfolder.Inference: pink,
	}
	var bands []band
	for _, sample := range r.Memory {
		last := len(bands) - 1
		if last >= 0 {
			bands[last].to = max(bands[last].to, sample.Seconds)
		}
		if sample.Process == runfolder.CoordinatorProcess && (last < 0 || bands[last].name != string(sample.Phase)) {
			bands = append(bands, band{string(sample.Phase), colours[sample.Phase], sample.Seconds, sample.Seconds})
		}
	}
	return bands
}
