package report

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// tickStep returns 1, 2 or 5 times a power of ten: the least that crosses span
// in six steps or fewer.
func tickStep(span float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(span/6)))
	for _, factor := range []float64{1, 2, 5} {
		if span <= 6*factor*power {
			return factor * power
		}
	}
	return 10 * power
}

// roundOutward widens a range to ticks, so that grid lines frame the data.
func roundOutward(low, high float64) (float64, float64) {
	if low > high { // no data
		return 0, 1
	}
	if high-low <= 1e-6*math.Abs(high) {
		high = low + max(1, math.Abs(low)/10)
	}
	step := tickStep(high - low)
	return step * math.Floor(low/step), step * math.Ceil(high/step)
}

func roundTicks(low, high float64) []plot.Tick {
	step := tickStep(high - low)
	decimals := max(0, int(-math.Floor(math.Log10(step))))
	var ticks []plot.Tick
	for i := range 7 {
		value := (math.Ceil(low/step-1e-9) + float64(i)) * step
		if value > high+1e-9*step {
			break
		}
		label := strconv.FormatFloat(value, 'f', decimals, 64)
		if math.Abs(value) >= 1e7 {
			label = strconv.FormatFloat(value, 'g', 3, 64)
		}
		ticks = append(ticks, plot.Tick{Value: min(max(value, low), high), Label: label})
	}
	return ticks
}

// namedTicks labels 0, 1, ... with as many of names as fit side by side.
func namedTicks(names []string, width vg.Length) plot.ConstantTicks {
	longest := 0
	for _, name := range names {
		longest = max(longest, len(name))
	}
	needed := vg.Length((longest+2)*len(names)) * fontSize / 2
	var ticks plot.ConstantTicks
	for i := 0; i < len(names); i += 1 + int(needed/width) {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: names[i]})
	}
	return ticks
}

// band is a named stretch of the x axis.
type band struct {
	name     string
	colour   colour
	from, to float64
}

// shading draws bands behind a plot's data, with their names above it.
type shading []band

// Plot implements plot.Plotter.
func (s shading) Plot(c draw.Canvas, p *plot.Plot) {
	x, _ := p.Transforms(&c)
	style := p.X.Tick.Label
	style.XAlign, style.YAlign = draw.XCenter, draw.YBottom
	room := func(b band) vg.Length { return style.Width(b.name) + fontSize/2 }
	free, needed := c.Min.X, vg.Length(0) // where the next name may start, and the room for those after it
	for _, b := range s {
		needed += room(b)
	}
	for _, b := range s {
		left, right := x(b.from), x(b.to)
		c.FillPolygon(b.colour.translucent(0x20), []vg.Point{
			{X: left, Y: c.Min.Y}, {X: right, Y: c.Min.Y}, {X: right, Y: c.Max.Y}, {X: left, Y: c.Max.Y},
		})
		needed -= room(b)
		reach := style.Width(b.name) / 2
		middle := max(min((left+right)/2, c.Max.X-needed-reach), free+reach)
		style.Color, free = b.colour, middle-reach+room(b)
		c.FillText(style, vg.Point{X: middle, Y: c.Max.Y + 2}, b.name)
	}
}

// GlyphBoxes implements plot.GlyphBoxer, to leave room for the names.
func (s shading) GlyphBoxes(*plot.Plot) []plot.GlyphBox {
	if len(s) == 0 {
		return nil
	}
	return []plot.GlyphBox{{X: 0.5, Y: 1, Rectangle: vg.Rectangle{Max: vg.Point{X: 1, Y: 1.5 * fontSize}}}}
}
