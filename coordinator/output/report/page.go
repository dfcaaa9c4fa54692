// Package report draws the results of runs and sweeps as one HTML file that
// needs no network and no script.
package report

import (
	"cmp"
	_ "embed" // for the page's template and style
	"html/template"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/kerf-gnn/kerf/internal/metric"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle template.CSS
)

// page is what the template shows. Its strings are escaped there, so they may
// hold a user's text.
type page struct {
	Title    string
	Articles []article
}

// article is about one run, or compares several.
type article struct {
	Title    string
	Lead     string
	Warnings []string
	Tiles    []tile
	Notes    []string
	Sections []section
}

// tile is a headline figure.
type tile struct{ Label, Value, Detail string }

// section shows its drawing and charts, then its tables.
type section struct {
	Title   string
	Text    string
	Legend  []series // for charts that share one
	Drawing *drawing
	Charts  []chart
	Tables  []table
}

type table struct {
	Caption string
	Header  []string
	Rows    [][]cell // the first cell names the row
	Matrix  bool     // narrow columns under upright names
	Folded  bool     // shown on a click
}

type cell struct {
	Text   string
	Shade  float64 // of the background, from 0 to 1
	Strong bool
}

// foldedRows is the most rows that a table shows unasked.
const foldedRows = 24

// missing stands for a figure that was not measured.
const missing = "–"

func (t *table) add(texts ...string) []cell {
	row := make([]cell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	t.Rows = append(t.Rows, row)
	return row
}

func (p *page) write(w io.Writer) error {
	// Parsed here and not at start-up, which every worker would pay for.
	parsed, err := template.New("page").Funcs(template.FuncMap{
		"style": func() template.CSS { return pageStyle },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return parsed.Execute(w, p)
}

func optional(by metric.Metric, value *float64) string { return cmp.Or(by.Optional(value), missing) }

// barHeight is 0 for a value that was not measured.
func barHeight(by metric.Metric, value *float64) float64 { return by.Plotted(*cmp.Or(value, new(0.0))) }

func unlessZero(format func(float64) string, value float64) string {
	if value == 0 {
		return missing
	}
	return format(value)
}

// count writes a number with a comma between thousands.
func count(n int) string { return humanize.Comma(int64(n)) }
