package kernel

// headGroup is how many heads one call of an attention kernel covers. It has a lane for each, because most
// rows have too few edges to fill a vector.
const headGroup = 4

// ScoreSlack is the rows that Scores needs past its last, because the kernels touch whole groups.
const ScoreSlack = 2

// Attention is the edges into a range of rows, numbered from 0, and what scores them. In each head,
// the edge from j to i has the score leaky(source[j] + target[i]).
type Attention struct {
	Edges    Sparse // without values
	FirstRow int
	// Scores has a row for each node: its score as a source in each head, and then as a target.
	Scores Dense
	Slope  float32
	// Room has AttentionRoom floats for each edge.
	Room []float32
}

// AttentionRoom is the floats that the kernels hold for an edge.
const AttentionRoom = 2 * headGroup

// attentionKernel finds the first row's score as a target at scores[target]. alpha and change have a row for each head.
type attentionKernel = func(alpha, change []float32, headStride, heads int, offsets, indices []int32, rows int,
	scores, dScores []float32, stride, target int, slope float32, room []float32)

// Coefficients sets alpha, which has a row for each head, to the softmax of the scores over each row's edges.
func (s *Set) Coefficients(alpha Dense, a Attention) { a.run(s.coefficients, alpha, alpha, a.Scores) }

// ScoreGradients adds to dScores the gradient that change, that of the coefficients alpha, gives Scores:
// an edge adds α·(dα − Σ α·dα)·leaky' to both its ends.
func (s *Set) ScoreGradients(dScores, alpha, change Dense, a Attention) {
	a.run(s.scoreGradients, alpha, change, dScores)
}

func (a Attention) run(kernel attentionKernel, alpha, change, dScores Dense) {
	heads, rows, edges := a.Scores.Cols/2, a.Edges.Rows(), a.Edges.Entries()
	alpha.require(heads, edges)
	sameShape(a.Scores, dScores)
	if !sameShape(alpha, change) {
		return
	}
	if a.Edges.Offsets[0] != 0 || a.FirstRow+rows+ScoreSlack > a.Scores.Rows {
		panic("kernel: the edges do not start at 0, or the scores lack their slack")
	}
	for h := 0; h < heads; h += headGroup {
		kernel(alpha.Data[h*edges:], change.Data[h*edges:], edges, min(headGroup, heads-h), a.Edges.Offsets, a.Edges.Indices, rows,
			a.Scores.Data[h:], dScores.Data[h:], 2*heads, a.FirstRow*2*heads+heads, a.Slope, a.Room[:AttentionRoom*edges])
	}
}

func coefficientsGo(alpha, _ []float32, headStride, heads int, offsets, indices []int32, rows int,
	scores, _ []float32, stride, target int, slope float32, _ []float32,
) {
	for h := range heads {
		values := alpha[h*headStride:]
		for i := range rows {
			for e := offsets[i]; e < offsets[i+1]; e++ {
				raw := scores[int(indices[e])*stride+h] + scores[target+i*stride+h]
				values[e] = max(raw, slope*raw)
			}
		}
		softmaxGo(values, offsets, rows)
	}
}

func scoreGradientsGo(alpha, change []float32, headStride, heads int, offsets, indices []int32, rows int,
	scores, dScores []float32, stride, target int, slope float32, _ []float32,
) {
	slopes := [2]float32{slope, 1} // a branch on the sign could not be predicted
	for h := range heads {
		alpha, change := alpha[h*headStride:], change[h*headStride:]
		for i := range rows {
			var expected, sum float32
			for e := offsets[i]; e < offsets[i+1]; e++ {
				expected += alpha[e] * change[e]
			}
			to := target + i*stride + h
			for e := offsets[i]; e < offsets[i+1]; e++ {
				from := int(indices[e])*stride + h
				term := alpha[e] * slopes[flag(scores[from]+scores[to] > 0)] * (change[e] - expected)
				dScores[from] += term
				sum += term
			}
			dScores[to] += sum
		}
	}
}
