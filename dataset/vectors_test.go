package dataset

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// withColumn returns options for 100 nodes with one column beside the class.
func withColumn(t *testing.T, name string, cell func(i int) string) Options {
	nodes := rows(100, "id,label,"+name, func(i int) any {
		return fmt.Sprintf(`%d,"%s"`, i/7%2, strings.ReplaceAll(cell(i), `"`, `""`))
	})
	return withTables(t, Options{LabelColumn: "label"}, nodes, oneEdge)
}

// filled puts a row's number where a form has N.
func filled(form string) func(int) string {
	return func(i int) string { return strings.ReplaceAll(form, "N", fmt.Sprint(i)) }
}

func TestVectorsAreReadHoweverTheyArePrinted(t *testing.T) {
	for _, form := range []string{
		"[N.5, 0, -2]", "{N.5,0,-2}", "(N.5, 0.0, -2.0)", "[N.5  0.\n -2. ]", "N.5, 0, -2", "N.5,0,-2", "N.5;0;-2", "N.5|0|-2",
		"N.5 0 -2", "N,5;0;-2", "[[N.5, 0, -2]]", "['N.5', '0', '-2']", `["N.5","0","-2"]`, "c(N.5, 0, -2)", "Float32[N.5, 0, -2]",
		"array([N.5, 0. , -2. ], dtype=float32)", "tensor([[N.5, 0., -2.]], device='cuda:0', grad_fn=<AddBackward0>)",
		"[np.float64(N.5), np.float64(0.0), np.float64(-2.0)]", "WrappedArray(N.5, 0.0, -2.0)", "DenseVector([N.5, 0.0, -2.0])",
		"(3,[0,2],[N.5,-2.0])", "[N.5, False, -2]",
	} {
		g, _ := load(t, withColumn(t, "v", filled(form)))
		require.Equal(t, []float32{7.5, 0, -2}, denseRow(g, 7), form)
	}
	g, _ := load(t, withColumn(t, "words", func(i int) string { return fmt.Sprintf("0 1 0 0 %d %d", i%2, i%3/2) }))
	require.Equal(t, []float32{0, 1, 0, 0, 1, 1}, denseRow(g, 5))
	g, _ = load(t, withColumn(t, "colour", func(i int) string { return fmt.Sprintf("255,%d,%d", 90+i, 200-i) }))
	require.Equal(t, []float32{255, 140, 150}, denseRow(g, 50))
}

func TestVectorsThatCannotBeReadAreRefused(t *testing.T) {
	for form, want := range map[string]string{
		"[N.5 0.1 0.2 ... 0.3 0.4 0.5]":        "cut short",
		"tensor([N.5, 0.1,  ..., 0.3, 0.4])":   "cut short",
		"[N.5, 0.1, 0.25...":                   "cut short",
		"[N.5, 0.1, … 0.4]":                    "cut short",
		"[N.5, nan, 0.25]":                     "finite numbers",
		"1:N.5 7:0.25 9:1.5":                   "looks like a vector",
		"{1:N.5,7:0.25}/9":                     "looks like a vector",
		"SparseVector(9, {1: N.5, 7: 0.25})":   "looks like a vector",
		"[0,9,[1,7],[N.5,0.25]]":               "looks like a vector",
		"[(1, N.5), (7, 0.25)]":                "looks like a vector",
		`{"type":1,"values":[N.5,0.25,1.5,2]}`: "looks like a vector",
	} {
		requireRefusal(t, withColumn(t, "v", filled(form)), "nodes.csv line 2", want, "--ignore-columns")
	}
	uneven := func(i int) string { return fmt.Sprint(i, strings.Repeat(";7", 1+i%3)) }
	requireRefusal(t, withColumn(t, "v", uneven), "the same length")
}

func TestOnlyNamesAreLeftOutWithoutAWarning(t *testing.T) {
	for _, form := range []string{"uN", "uN@example.com", "Customer N", "https://example.com/N"} {
		g, _ := load(t, withColumn(t, "c", filled(form)))
		require.Empty(t, g.Warnings, form)
	}
	g, _ := load(t, withColumn(t, "phone", filled("555 123 4N")))
	require.Empty(t, g.Warnings)
	for _, form := range []string{"N kg", "aN;bN", "the parcel came N days late and was torn", `{"age": N, "vip": true}`, "17000000000000N"} {
		g, _ := load(t, withColumn(t, "c", filled(form)))
		require.Len(t, g.Warnings, 1, form)
		require.Contains(t, g.Warnings[0], `column "c" is left out`)
	}
	g, _ = load(t, withColumn(t, "tags", func(i int) string { return []string{"1|2", "2|1", "4|5"}[i%3] }))
	require.Equal(t, KindCategory, g.Encoding.Columns[0].Kind)
}

func TestMarksThatMayGroupThousandsAreRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	grouped := func(mark string, most int) func(int) string {
		return func(int) string {
			digits := fmt.Sprint(random.IntN(most))
			for at := len(digits) - 3; at > 0; at -= 3 {
				digits = digits[:at] + mark + digits[at:]
			}
			return digits
		}
	}
	requireRefusal(t, withColumn(t, "income", grouped(".", 3000)), "thousands mark")
	requireRefusal(t, withTables(t, Options{LabelColumn: "y"}, "id;y;income\n0;a;7.311\n1;b;5.242\n", oneEdge), "line 2", "thousands mark")
	requireRefusal(t, withColumn(t, "words", func(i int) string { return fmt.Sprint(100+i, strings.Repeat(",345", 1+i%3)) }), "or a list")

	for name, cell := range map[string]func(int) string{
		"amounts":        grouped(",", 50_000_000),
		"spaced amounts": grouped(" ", 50_000_000),
		"padded":         func(i int) string { return fmt.Sprintf("%.3f", 1+float64(i)/8) },
		"unpadded":       func(i int) string { return fmt.Sprint(1 + float64(i)/8) },
	} {
		g, _ := load(t, withColumn(t, "x", cell))
		require.Equal(t, KindNumber, g.Encoding.Columns[0].Kind, name)
	}
}

func TestAmountsInAMatrixAreScaledBesideOtherColumns(t *testing.T) {
	const nodes, hot = 200, 10
	var amounts, mixed []float32
	for i := range nodes {
		row := make([]float32, 2+hot)
		row[0], row[1], row[2+i%hot] = 50_000+float32(i), float32(1+i%7)/1000, 1
		amounts, mixed = append(amounts, row[:2]...), append(mixed, row...)
	}
	plain := rows(nodes, "id,label", func(i int) any { return i / 7 % 2 })
	towns := rows(nodes, "id,label,town", func(i int) any { return fmt.Sprint(i/7%2, ",t", i%hot) })
	for _, c := range []struct {
		nodes        string
		matrix       []float32
		amount, flag int // features
	}{{plain, mixed, 0, 2}, {towns, amounts, hot, 0}} {
		features := writeFile(t, "x.npy", npyFile("<f4", false, c.matrix, nodes, int64(len(c.matrix)/nodes)))
		g, _ := load(t, withTables(t, Options{Features: features}, c.nodes, oneEdge))
		require.True(t, g.Summary().Unscaled)
		scaling, err := FitScaling(NormAmounts, g.ColumnStats())
		require.NoError(t, err)
		scaling.Apply(&g.Features)
		after := g.ColumnStats()
		require.InDeltaSlice(t, []float32{0, 0}, after.Mean[c.amount:][:2], 1e-3)
		require.InDeltaSlice(t, []float32{1, 1}, after.Deviation[c.amount:][:2], 1e-3)
		require.Equal(t, float32(1), denseRow(g, 0)[c.flag])
	}
}
