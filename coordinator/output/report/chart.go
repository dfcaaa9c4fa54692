package report

import (
	"cmp"
	"fmt"
	"html/template"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// colour is 0xRRGGBB.
type colour uint32

// The palette stays distinct under the common kinds of colour blindness.
const (
	blue   colour = 0x2563b8
	orange colour = 0xe07b18
	green  colour = 0x12936f
	pink   colour = 0xc4569b
	sky    colour = 0x56b0e6
	gold   colour = 0xb89b10
	grey   colour = 0x9aa3b0
	slate  colour = 0x566070
	faint  colour = 0xe4e7ec
)

const paletteSize = 6

// nth returns the colour of the nth of several equal things.
func nth(n int) colour {
	return [paletteSize]colour{blue, orange, green, pink, sky, gold}[n%paletteSize]
}

func (c colour) RGBA() (r, g, b, a uint32) { return c.translucent(0xff).RGBA() }

func (c colour) translucent(alpha uint8) color.NRGBA {
	return color.NRGBA{R: uint8(c >> 16), G: uint8(c >> 8), B: uint8(c), A: alpha}
}

func (c colour) String() string { return fmt.Sprintf("#%06x", uint32(c)) }

// The page is twelve columns wide.
const (
	quarter = 3
	third   = 4
	half    = 6
	whole   = 12

	columnWidth vg.Length = 86
	chartHeight vg.Length = 220
	fontSize    vg.Length = 12
)

// maxPoints is about how many points of a line are drawn.
const maxPoints = 300

type chartKind int

const (
	lines chartKind = iota
	bars
	stackedBars
	dots // round the line y = x
)

// chart is one picture. Its title and legend are set in HTML.
type chart struct {
	Title  string
	Span   int // columns of the page
	Series []series

	kind   chartKind
	xLabel string
	// xNames label x = 0, 1, ... in place of numbers.
	xNames []string
	// yRange, when set, is shown in place of the data's range.
	yRange *[2]float64
	bands  []band
}

// dashes is a CSS line style; empty is solid.
type dashes string

const (
	dotted dashes = "dotted"
	dashed dashes = "dashed"
)

type series struct {
	Name   string
	Colour colour
	Dashes dashes

	points plotter.XYs // by ascending x; for bars, x = 0, 1, ...
	spread []float64   // the half height of each point's error bar, or nil
}

// SVG draws the chart for the template. The plotting library escapes its texts.
func (c chart) SVG() (template.HTML, error) {
	width := columnWidth * vg.Length(c.Span)
	p, err := c.plot(width)
	if err != nil {
		return "", fmt.Errorf("drawing %q: %w", c.Title, err)
	}
	canvas := vgsvg.New(width, chartHeight)
	p.Draw(draw.New(canvas))
	var document strings.Builder
	if _, err := canvas.WriteTo(&document); err != nil {
		return "", err
	}
	_, element, _ := strings.Cut(document.String(), "<svg")
	return template.HTML(`<svg role="img" aria-label="` + template.HTMLEscapeString(c.Title) + `"` + element), nil
}

func (c chart) plot(width vg.Length) (*plot.Plot, error) {
	p := newPlot()
	p.X.Label.Text = c.xLabel
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color, grid.Horizontal.Width = nil, faint, 1
	p.Add(shading(c.bands), grid)

	add := func(p *plot.Plot) error { return c.addBars(p, width) }
	switch c.kind {
	case lines:
		add = c.addLines
	case dots:
		add = c.addDots
	}
	if err := add(p); err != nil {
		return nil, err
	}
	if c.xNames != nil {
		p.X.Tick.Marker = namedTicks(c.xNames, width)
		p.X.Min, p.X.Max = -0.5, float64(len(c.xNames))-0.5
	}
	if c.yRange != nil {
		p.Y.Min, p.Y.Max = c.yRange[0], c.yRange[1]
	}
	p.Y.Min, p.Y.Max = roundOutward(p.Y.Min, p.Y.Max)
	return p, nil
}

func newPlot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	restyle(&p.Title.TextStyle)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		restyle(&axis.Label.TextStyle)
		restyle(&axis.Tick.Label)
		axis.Padding, axis.Color, axis.Tick.Color, axis.Tick.Length = 0, grey, color.Transparent, 4
		axis.Tick.Marker = plot.TickerFunc(roundTicks)
	}
	p.Y.Width = 0
	return p
}

func restyle(style *text.Style) {
	style.Color, style.Font = slate, font.Font{Typeface: "Liberation", Variant: "Sans", Size: fontSize}
}

func (s series) lineStyle() draw.LineStyle {
	patterns := map[dashes][]vg.Length{dotted: {2, 2}, dashed: {6, 3}}
	return draw.LineStyle{Color: s.Colour, Width: 1.8, Dashes: patterns[s.Dashes]}
}

func (c chart) addLines(p *plot.Plot) error {
	for _, s := range c.Series {
		line, marks, err := plotter.NewLinePoints(thin(s.points))
		if err != nil {
			return err
		}
		line.LineStyle = s.lineStyle()
		p.Add(line)
		if s.spread != nil || len(s.points) == 1 {
			marks.GlyphStyle = draw.GlyphStyle{Color: s.Colour, Radius: 2.5, Shape: draw.CircleGlyph{}}
			p.Add(marks)
		}
		if s.spread != nil {
			spread := &plotter.YErrorBars{XYs: s.points, LineStyle: draw.LineStyle{Color: s.Colour, Width: 1}}
			for _, distance := range s.spread {
				spread.YErrors = append(spread.YErrors, struct{ Low, High float64 }{distance, distance})
			}
			p.Add(spread)
		}
	}
	return nil
}

func (c chart) addDots(p *plot.Plot) error {
	for _, s := range c.Series {
		cloud, err := plotter.NewScatter(s.points)
		if err != nil {
			return err
		}
		cloud.GlyphStyle = draw.GlyphStyle{Color: s.Colour.translucent(0x70), Radius: 2, Shape: draw.CircleGlyph{}}
		p.Add(cloud)
	}
	low, high := roundOutward(min(p.X.Min, p.Y.Min), max(p.X.Max, p.Y.Max))
	p.Add(&plotter.Line{XYs: plotter.XYs{{X: low, Y: low}, {X: high, Y: high}}, LineStyle: draw.LineStyle{Color: slate, Width: 1}})
	return nil
}

func (c chart) addBars(p *plot.Plot, width vg.Length) error {
	const axisWidth, widestBar = 50, 56
	abreast := vg.Length(len(c.Series))
	if c.kind == stackedBars {
		abreast = 1
	}
	barWidth := min(widestBar, 0.72*(width-axisWidth)/vg.Length(len(c.xNames))/abreast)
	var below *plotter.BarChart
	for i, s := range c.Series {
		drawn, err := plotter.NewBarChart(plotter.YValues{XYer: s.points}, barWidth)
		if err != nil {
			return err
		}
		drawn.Color, drawn.LineStyle.Width = s.Colour, 0
		if c.kind == bars {
			drawn.Offset = (vg.Length(i) - (abreast-1)/2) * barWidth
		} else if below != nil {
			drawn.StackOn(below)
		}
		p.Add(drawn)
		below = drawn
	}
	return nil
}

// heights returns the points (0, values[0]), (1, values[1]) and so on.
func heights(values ...float64) plotter.XYs {
	points := make(plotter.XYs, len(values))
	for i, value := range values {
		points[i] = plotter.XY{X: float64(i), Y: value}
	}
	return points
}

// thin keeps a long line's ends, and the lowest and highest point of each
// stretch, so that no peak is lost.
func thin(points plotter.XYs) plotter.XYs {
	if len(points) <= maxPoints {
		return points
	}
	byY := func(a, b plotter.XY) int { return cmp.Compare(a.Y, b.Y) }
	kept := plotter.XYs{points[0]}
	for stretch := range slices.Chunk(points, int(math.Ceil(2*float64(len(points))/maxPoints))) {
		first, second := slices.MinFunc(stretch, byY), slices.MaxFunc(stretch, byY)
		if first.X > second.X {
			first, second = second, first
		}
		kept = append(kept, first, second)
	}
	return append(kept, points[len(points)-1])
}
