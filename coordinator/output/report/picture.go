package report

import (
	"fmt"
	"image/color"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// modeDashes tells the modes apart; exact is a solid line.
var modeDashes = map[string]dashes{"local": dotted, "isolated": dashed}

// legend explains the colours and dashes that the accuracy charts share.
func (s sweep) legend() []series {
	var entries []series
	for _, z := range s.sizes() {
		entries = append(entries, series{Name: z.name(), Colour: z.colour})
	}
	for _, mode := range distinct(s, byMode) {
		entries = append(entries, series{Name: mode, Colour: slate, Dashes: modeDashes[mode]})
	}
	return entries
}

// accuracyCharts returns a chart for each data set and architecture. A data
// set's charts share their scale.
func (s sweep) accuracyCharts() []chart {
	ks, gnns := slices.Sorted(slices.Values(distinct(s, byK))), distinct(s, byGNN)
	var names []string
	for _, k := range ks {
		names = append(names, count(k))
	}
	span := half
	if len(gnns) > 2 {
		span = third
	}
	var charts []chart
	for _, data := range groups(s, byDataset) {
		shared := &[2]float64{math.Inf(1), math.Inf(-1)}
		for _, rows := range groups(data, byGNN) {
			c := chart{
				Title: s.yardstick().Axis(fmt.Sprintf("%s, %s: test %s", rows[0].Dataset, strings.ToUpper(rows[0].GNN), s.yardstick().Title)),
				Span:  span, xLabel: "k", xNames: names, yRange: shared,
			}
			for _, mode := range groups(rows, byMode) {
				for _, z := range s.sizes() {
					line := z.accuracyLine(mode, ks)
					for i, point := range line.points {
						shared[0], shared[1] = min(shared[0], point.Y-line.spread[i]), max(shared[1], point.Y+line.spread[i])
					}
					c.addCurve(line, line.points)
				}
			}
			charts = append(charts, c)
		}
	}
	return charts
}

// accuracyLine has a point for each of ks at which rows, all of one mode, have this size.
func (z size) accuracyLine(rows sweep, ks []int) series {
	line := series{Colour: z.colour, Dashes: modeDashes[rows[0].Mode]}
	score := func(m runfolder.SweepModel) float64 { return rows.yardstick().Plotted(m.Test()) }
	for x, k := range ks {
		if e := z.estimate(where(rows, byK, k), score); e.seeds > 0 {
			line.points, line.spread = append(line.points, plotter.XY{X: float64(x), Y: e.mean}), append(line.spread, e.spread)
		}
	}
	return line
}

// WriteSweepPicture draws a sweep's accuracy against k as one image, in a
// format such as "svg" or "png".
func WriteSweepPicture(w io.Writer, rows []SweepRow, format string) error {
	if len(rows) == 0 {
		return errEmptySweep
	}
	const gap, legendWidth = 16, 170
	charts := sweep(rows).accuracyCharts()
	tiles := draw.Tiles{
		Cols: len(distinct(rows, byGNN)), PadX: gap, PadY: gap, PadTop: gap, PadBottom: gap, PadLeft: gap, PadRight: legendWidth,
	}
	tiles.Rows = (len(charts) + tiles.Cols - 1) / tiles.Cols
	width := third * columnWidth
	image, err := draw.NewFormattedCanvas(vg.Length(tiles.Cols)*width+legendWidth, vg.Length(tiles.Rows)*(chartHeight+3*gap), format)
	if err != nil {
		return err
	}
	canvas := draw.New(image)
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	for i, c := range charts {
		p, err := c.plot(width)
		if err != nil {
			return err
		}
		p.Title.Text, p.Title.Padding = c.Title, gap/2
		p.Draw(tiles.At(canvas, i%tiles.Cols, i/tiles.Cols))
	}

	legend := plot.NewLegend()
	restyle(&legend.TextStyle)
	legend.Top, legend.Left, legend.Padding = true, true, 4
	for _, entry := range sweep(rows).legend() {
		legend.Add(entry.Name, &plotter.Line{LineStyle: entry.lineStyle()})
	}
	legend.Draw(draw.Crop(canvas, canvas.Size().X-legendWidth+gap, 0, 0, -3*gap))
	_, err = image.WriteTo(w)
	return err
}
