package task

import (
	"context"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/task/propagate"
)

// averaging is the neighbours' baseline for numbers and tags: the mean of the training labels that reach a node.
// It is calibrated and decoded as a model's outputs are.
type averaging struct {
	Data
	task      Task
	evaluator Evaluator
	// fill writes a node's label into zeros: a value for each output from first on, as far as row reaches.
	fill func(node int32, first int, row []float32)
	// output turns a mean of such values into an output, and unreached holds those of a node that no label reaches.
	output    func(mean float32) float32
	unreached []float32
	// follow turns the outputs of such a row into those of a guess from its Histories.
	follow func(guess Guess, outputs []float32)
}

func (a averaging) neighbours(ctx context.Context, g Graph) (Baseline, error) {
	b, width, choices := Baseline{Name: "neighbours"}, len(a.Classes), g.stepChoices()
	validation, test := a.In(graph.Validation), a.In(graph.Test)
	answerWidth := a.task.Decoder(width, Calibration{}).Width()
	rules := len(g.Histories.Rules)
	forOutputs := 4 * int64(width) * int64((len(choices)+rules)*len(validation)+(1+rules)*len(test))
	b.LeftOut = g.lacksNeighbours(forOutputs + (propagate.BytesPerNode+4*int64(answerWidth))*int64(len(a.Labels)))
	if b.LeftOut != "" {
		return b, nil
	}
	tried, err := a.outputs(ctx, g, graph.Validating, validation, choices)
	if err != nil {
		return b, err
	}
	byRule, err := a.historyOutputs(g.Histories, validation)
	if err != nil {
		return b, err
	}
	tried = append(tried, byRule...)
	chosen, best := len(tried)-1, 0.0
	for i := 0; i < len(tried) && len(validation) > 0; i++ {
		if value := a.evaluator.Score(tried[i:][:1]).Metric; i == 0 || value > best {
			chosen, best = i, value
		}
	}
	final, err := a.testOutputs(ctx, g, chosen)
	if err != nil {
		return b, err
	}
	b.Answers = NewTable(len(a.Labels), answerWidth)
	b.Answers.Set(test, a.task.Decoder(width, a.evaluator.Fit(tried[chosen:][:1])).Decode(final.Values))
	b.Method, b.Test = g.method(chosen, "mean"), a.evaluator.Measure(b.Answers, test)
	return b, nil
}

// testOutputs follows one of the stepChoices, or of the rules after them.
func (a averaging) testOutputs(ctx context.Context, g Graph, chosen int) (Partial, error) {
	steps, test := g.stepChoices(), a.In(graph.Test)
	if chosen >= len(steps) {
		byRule, err := a.historyOutputs(g.Histories, test)
		return byRule[chosen-len(steps)], err
	}
	propagated, err := a.outputs(ctx, g, graph.Predicting, test, steps[chosen:][:1])
	if err != nil {
		return Partial{}, err
	}
	return propagated[0], nil
}

// outputs returns those of the asked nodes after each of some numbers of steps, which ascend.
func (a averaging) outputs(ctx context.Context, g Graph, stage graph.Stage, asked []int32, steps []int) ([]Partial, error) {
	pieces, err := g.Edges(stage)
	if err != nil {
		return nil, err
	}
	width, all := len(a.Classes), make([]Partial, len(steps))
	for i := range all {
		all[i] = Partial{Nodes: asked, Values: slices.Repeat(a.unreached, len(asked))}
	}
	// Column 0 spreads a 1 from each training node, by which the others are divided.
	const atOnce = propagate.MostColumns - 1
	p := propagate.New(pieces, len(a.Labels), a.In(graph.Train), 1+width)
	for first := 0; first < width; first += atOnce {
		fill := func(node int32, row []float32) {
			row[0] = 1
			a.fill(node, first, row[1:])
		}
		for step, sums := range p.Steps(ctx, 1+min(atOnce, width-first), fill) {
			at := slices.Index(steps, step)
			for i := 0; at >= 0 && i < len(asked); i++ {
				a.divide(all[at].Values[i*width+first:], sums.Row(int(asked[i])))
			}
			if at == len(steps)-1 {
				break
			}
		}
	}
	return all, ctx.Err()
}

func (a averaging) divide(outputs, sums []float32) {
	if sums[0] == 0 {
		return
	}
	for column, sum := range sums[1:] {
		outputs[column] = a.output(sum / sums[0])
	}
}
