package report

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

func TestTheNamesOfShortLastBandsStayInsideTheChart(t *testing.T) {
	const width = 400
	p, drawn := plot.New(), &recorder.Canvas{}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, 100, 0, 1
	bands := shading{{name: "teacher", to: 98}, {name: "baselines", from: 98, to: 99}, {name: "inference", from: 99, to: 100}}
	bands.Plot(draw.NewCanvas(drawn, width, 100), p)
	end := vg.Length(0)
	for _, action := range drawn.Actions {
		if name, ok := action.(*recorder.FillString); ok {
			require.Greater(t, name.Point.X, end, name.String)
			end = name.Point.X + p.X.Tick.Label.Width(name.String)
		}
	}
	require.InDelta(t, width, float64(end), 0.01)
}
