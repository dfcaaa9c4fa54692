package table

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func loadText(t *testing.T, text string) (*Sheet, error) {
	path := filepath.Join(t.TempDir(), "t.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	table, err := Open(path, Hints{Names: []string{"id"}})
	if err != nil {
		return nil, err
	}
	defer table.Close()
	return table.Load(t.Context(), 100_000)
}

func TestRowsAndLinesSurviveTheCutsBetweenChunks(t *testing.T) {
	var text strings.Builder
	writer := csv.NewWriter(&text)
	rows, lines, line := [][]string{{"id", "note"}}, []int{}, 2
	for i := range 90_000 {
		note := "plain and simple"
		if i > 30_000 && i < 60_000 {
			note = []string{"a\nb,\nc", `say "hi"`, "\"\n\"", ""}[i%4]
		}
		rows, lines = append(rows, []string{fmt.Sprint(i), note}), append(lines, line)
		line += 1 + strings.Count(note, "\n")
	}
	require.NoError(t, writer.WriteAll(rows))
	sheet, err := loadText(t, text.String())
	require.NoError(t, err)
	require.Equal(t, len(lines), sheet.Rows())
	for row, want := range rows[1:] {
		if sheet.Cell(row, 0) != want[0] || sheet.Cell(row, 1) != want[1] || sheet.Line(row) != lines[row] {
			t.Fatalf("row %d is %q, %q on line %d", row, sheet.Cell(row, 0), sheet.Cell(row, 1), sheet.Line(row))
		}
	}
	_, err = loadText(t, text.String()+"short\n")
	require.ErrorContains(t, err, fmt.Sprintf("line %d", line))
}

func TestTagsAndStrayQuotesAreText(t *testing.T) {
	sheet, err := loadText(t, "id,size\n#go,5\" disk\n# a comment\n#rust,3\n")
	require.NoError(t, err)
	require.Equal(t, []string{"#go", `5" disk`, "#rust"}, []string{sheet.Cell(0, 0), sheet.Cell(0, 1), sheet.Cell(1, 0)})
}

func TestLimits(t *testing.T) {
	_, err := loadText(t, strings.Repeat("1,2\n", 100_001))
	require.ErrorContains(t, err, "more rows than the limit")
	_, err = loadText(t, strings.Repeat("x", 2*MaxRowBytes+2))
	require.ErrorContains(t, err, "longer than the limit")
}

func TestPlainAgreesWithStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringMatching(`[-+]?[0-9]{0,12}\.?[0-9]{0,12}([eE]-?[0-9]{1,2}|\.|-)?`).Draw(t, "cell")
		want, err := strconv.ParseFloat(cell, 64)
		got, ok := Plain(cell)
		require.Equal(t, err == nil, ok)
		require.InDelta(t, want, got, 3e-16*math.Abs(want))
	})
}

func TestNumbersAsPeopleWriteThem(t *testing.T) {
	for cell, want := range map[string]float64{
		"0,5": 0.5, "-0,125": -0.125, "1.234,5": 1234.5, "1,234.5": 1234.5, "1,234,567": 1234567, "1.234.567": 1234567,
		"1 234,5": 1234.5, "1'234.5": 1234.5, "$12": 12, "12,5 €": 12.5, "50%": 0.5, "(3)": -3, "1.234,50-": -1234.5, "−2": -2, "1,5E3": 1500,
	} {
		got, err := Notation{}.Number(cell)
		require.NoError(t, err, cell)
		require.Equal(t, want, got, cell)
	}
	for _, cell := range []string{"", "-", "1,2,3", "10.0.0.1", "0x10", "1_000", "12 34", "65-", "info", "2024-01-02"} {
		_, err := Notation{}.Number(cell)
		require.ErrorIs(t, err, ErrNotNumber, cell)
	}
	for notation, want := range map[Notation]float64{{point: true}: 1234, {comma: true}: 1.234} {
		got, err := notation.Number("1,234")
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	_, err := Notation{comma: true}.Number("1.234")
	require.ErrorIs(t, err, ErrAmbiguous)
}

func TestDates(t *testing.T) {
	for cell, want := range map[string]float64{
		"1970-01-14": 13, "1970/1/14": 13, "14.01.1970": 13, "14/01/1970": 13, "1/14/70": 13, "14-Jan-70": 13, "January 14, 1970": 13,
		"1970-01-14 12:00": 13.5, "1970-01-14T14:00:00.000+02:00": 13.5, "1/14/1970 6:00 PM": 13.75, "1970-02": 31,
	} {
		got, err := DateOrder("").Days(cell)
		require.NoError(t, err, cell)
		require.InDelta(t, want, got, 1e-9, cell)
	}
	require.False(t, IsDate("1970-02-30"))
	require.Equal(t, MonthFirst, FindDateOrder([]string{"", "01/02/2024", "01/13/2024"}))
	require.Equal(t, DateOrder(""), FindDateOrder([]string{"01/02/2024"}))
}

// The quick split must give up, or else agree with the CSV parser.
func FuzzSplitRegular(f *testing.F) {
	f.Add("a,b\r\n c ,\n")
	f.Add("a,b,c\nd\n")
	f.Fuzz(func(t *testing.T, text string) {
		table := &Table{Names: []string{"1", "2"}, delimiter: ','}
		lines := chunk{strings.ReplaceAll(text, `"`, "") + "\n", 1}
		quick := table.splitRegular(lines)
		if quick == nil {
			return
		}
		want, err := table.parseRecords(lines, false)
		require.NoError(t, err)
		require.Equal(t, want.Rows(), quick.Rows())
		for row := range want.Rows() {
			require.Equal(t, want.Line(row), quick.Line(row))
			require.Equal(t, [2]string{want.Cell(row, 0), want.Cell(row, 1)}, [2]string{quick.Cell(row, 0), quick.Cell(row, 1)})
		}
	})
}

func FuzzCells(f *testing.F) {
	for _, cell := range []string{"-1.5e3", "$1,234.50", "(12 %)", "2024-02-29T10:00:00+01:00", "3/4/21 5:06 PM", "[1, 2.5 3]", "1 234,5"} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		if value, plain := Plain(cell); plain {
			want, err := strconv.ParseFloat(cell, 64)
			require.NotErrorIs(t, err, strconv.ErrSyntax)
			require.Equal(t, want, math.Nextafter(value, want), "at most one bit apart")
		}
		if value, err := new(Notation).Number(cell); err == nil {
			require.LessOrEqual(t, math.Abs(value), math.MaxFloat32)
		}
		if days, err := FindDateOrder([]string{cell}).Days(cell); err == nil {
			require.False(t, math.IsNaN(days) || math.IsInf(days, 0))
		}
		last := -1
		if length, err := List(cell, func(i int, _ float64) { last = max(last, i) }); err == nil {
			require.Less(t, last, length)
		}
	})
}
