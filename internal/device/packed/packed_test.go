package packed

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/host/pages"
)

func received(r *Rows) []float32 {
	sent := bytes.Join(r.Message(), nil)
	message := make([]float32, len(sent)/4)
	copy(pages.Bytes(message), sent)
	return message
}

func TestRowsCrossWholeAndGradientsReturnWhereTheyAreNotZero(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, cols := rapid.IntRange(1, 6).Draw(t, "rows"), rapid.IntRange(1, 70).Draw(t, "cols")
		dense := rapid.SliceOfN(rapid.SampledFrom([]float32{0, 0, 0, 1e-40, -2, 3}), count*cols, count*cols).Draw(t, "values")
		picks := rapid.SliceOfN(rapid.Int32Range(0, int32(count-1)), 0, 9).Draw(t, "picks")
		sent := New(len(picks), cols, nil)
		for _, pick := range picks {
			sent.Append(dense[int(pick)*cols:])
		}

		got, err := Decode(received(sent), len(picks), cols)
		require.NoError(t, err)
		gradient := make([]float32, cols)
		for column := range gradient {
			gradient[column] = float32(column + 1)
		}
		for i, pick := range picks {
			row := make([]float32, cols)
			got.AddTo(row, i)
			require.Equal(t, dense[int(pick)*cols:][:cols], row)
		}
		for i := range picks {
			got.Overwrite(i, gradient)
		}
		require.NoError(t, sent.SetValues(got.Values))
		for i, pick := range picks {
			row := make([]float32, cols)
			sent.AddTo(row, i)
			for column, value := range dense[int(pick)*cols:][:cols] {
				if value != 0 {
					value = gradient[column]
				}
				require.Equal(t, value, row[column])
			}
		}
	})
}

func TestAMessageOfAnotherLengthIsRefused(t *testing.T) {
	r := New(2, 3, nil)
	r.Append([]float32{0, 1, 2})
	r.Append([]float32{0, 0, 3})
	message := received(r)
	require.Len(t, message, 3+2)
	_, err := Decode(message[1:], 2, 3)
	require.ErrorContains(t, err, "got 2 values for rows that have 3")
	_, err = Decode(message[4:], 2, 3)
	require.ErrorContains(t, err, "too few")
}

func FuzzDecode(f *testing.F) {
	r := New(2, 11, nil)
	r.Append([]float32{0, 1, 2, 0, 0, 0, 0, 0, 0, 0, 4})
	r.Append([]float32{3, 0, 0, 0, 0, 0, 0, 0, 5, 0, 0})
	f.Add(bytes.Join(r.Message(), nil), uint8(2), uint8(11))
	f.Add([]byte{0, 0, 128, 63, 8, 0, 0, 0}, uint8(1), uint8(3)) // a value in the fourth of three columns
	f.Fuzz(func(t *testing.T, data []byte, count, cols uint8) {
		message := make([]float32, len(data)/4)
		copy(pages.Bytes(message), data)
		rows, err := Decode(message, int(count), int(cols))
		if err != nil {
			return
		}
		require.Equal(t, data[:len(data)/4*4], bytes.Join(rows.Message(), nil))
		for i := range rows.Values {
			rows.Values[i] = 1
		}
		sums := make([]float32, cols)
		for row := range rows.Len() {
			rows.AddTo(sums, row)
		}
		placed := 0
		for _, sum := range sums {
			placed += int(sum)
		}
		require.Equal(t, len(rows.Values), placed)
	})
}
