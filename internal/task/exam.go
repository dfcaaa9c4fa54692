package task

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/task/ranking"
)

// Exam lets workers on cards validate recommendations themselves. Each takes the sampled sources that it owns.
type Exam struct {
	ranking.Exam
	Wanted Wanted // the validation pairs
}

// examinee is one worker's share of an Exam, on a device.Resident.
type examinee struct {
	*Exam
	resident device.Resident
	places   []int32 // of the own sources in the sample
	halo     Halo
	search   device.Search // whose second term is that of the outputs
	// These lists name the outputs of the own rows and then the halo's. pairs has the two ends of each pair of the loss.
	sources, targets, pairs device.Matrix
	offsets                 []int32 // of each source's pairs
}

// newExaminee is collective.
func newExaminee(exam *Exam, s Shard) (_ *examinee, err error) {
	e, own := &examinee{Exam: exam, resident: s.Backend.(device.Resident)}, graph.NewIndex(s.Nodes)
	var vectors []float32
	barred := graph.Adjacency{Offsets: []int32{0}}
	for place, source := range exam.Sample {
		if own.Find(source) >= 0 {
			e.places, vectors = append(e.places, int32(place)), append(vectors, exam.OfSample[place*exam.Rank:][:exam.Rank]...)
			barred.Sources = append(barred.Sources, exam.Barred.SourcesOf(place)...)
			barred.Offsets = append(barred.Offsets, int32(len(barred.Sources)))
		}
	}
	sources, targets := graph.Pick(exam.Sample, e.places), len(exam.Popularity)
	nodes := slices.Concat(sources, graph.Span(int(exam.FirstTarget), int(exam.FirstTarget)+targets))
	pairs := exam.Wanted.drawForValidation(sources)
	for i, source := range sources {
		for _, partner := range pairs.SourcesOf(i) {
			nodes = append(nodes, source, partner)
		}
	}
	if _, e.halo, err = s.Peers.Halo(s.All(), nodes); err != nil {
		return nil, err
	}
	r := e.resident
	e.sources, e.targets = r.List(nodes[:len(sources)]), r.List(nodes[len(sources):][:targets])
	e.pairs, e.offsets = r.List(nodes[len(sources)+targets:]), pairs.Offsets
	e.search = device.Search{
		Candidates: [2]device.Matrix{r.Wrap(targets, exam.Rank, exam.OfTargets, nil)},
		Queries:    [2]device.Matrix{r.Wrap(len(sources), exam.Rank, vectors, nil)},
		Bias:       r.Wrap(targets, 1, exam.Popularity, nil),
		Barred:     r.List(barred.Sources), BarredOffsets: r.List(barred.Offsets), N: ranking.Cutoff,
	}
	for _, blend := range exam.Blends {
		e.search.Blends = append(e.search.Blends, blend.Spectral, blend.Learned, blend.Popularity)
	}
	return e, nil
}

// sit returns the loss, and for each own place in the sample its recall and NDCG under each blend. It is collective.
func (e *examinee) sit(z device.Matrix) (Partial, error) {
	fetched, err := e.halo.Fetch(z)
	if err != nil {
		return Partial{}, err
	}
	defer fetched.Release()
	dots := make([]float32, e.pairs.Rows()/2)
	e.resident.Dots(e.pairs, z, fetched, dots)
	p := Partial{Nodes: e.places, Sums: []float64{e.Wanted.meanLoss(e.Sample, e.offsets, dots)}}

	best := e.best(z, fetched)
	for i, place := range e.places {
		for blend := range e.Blends {
			var list []ranking.Match
			for _, target := range best[(blend*len(e.places)+i)*ranking.Cutoff:][:ranking.Cutoff] {
				if target >= 0 {
					list = append(list, ranking.Match{Node: e.FirstTarget + target})
				}
			}
			q := ranking.Judge(list, e.Wanted.of(e.Sample[place]), nil)
			p.Values = append(p.Values, float32(q.Recall), float32(q.NDCG))
		}
	}
	return p, nil
}

func (e *examinee) best(z, fetched device.Matrix) []int32 {
	r, search := e.resident, e.search
	all := r.Blank(z.Rows()+fetched.Rows(), z.Cols())
	r.Fill(all, 0, z)
	r.Fill(all, z.Rows(), fetched)
	search.Queries[1], search.Candidates[1] = r.Pick(all, e.sources), r.Pick(all, e.targets)
	all.Release()
	defer search.Queries[1].Release()
	defer search.Candidates[1].Release()
	return r.Best(search)
}

// qualities joins what the workers have found, by blend and place in the sample.
func (e *Exam) qualities(all Partial) [][]ranking.Quality {
	rows, qualities := Table{2 * len(e.Blends), all.Values}, make([][]ranking.Quality, len(e.Blends))
	for blend := range qualities {
		qualities[blend] = make([]ranking.Quality, len(e.Sample))
		for i, place := range all.Nodes {
			pair := rows.Row(int32(i))[2*blend:]
			qualities[blend][place] = ranking.Quality{Recall: float64(pair[0]), NDCG: float64(pair[1])}
		}
	}
	return qualities
}

// rehearseExam returns what one takes, for outputs z.
func rehearseExam(z device.Matrix, c Counts) Footprint {
	values, pairs, places := ranking.ExamSize(c.Nodes)
	// A message grows as it arrives. The outputs are there as the halo, joined to the own ones, and picked.
	return Footprint{Host: 4 * (2*values + places), Device: 4 * (values + 2*min(pairs, device.SearchTile) + 2*places + 3*c.Nodes*z.Cols())}
}
