package predict

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/spreadsheet"
	"github.com/kerf-gnn/kerf/internal/task/ranking"
	"github.com/kerf-gnn/kerf/models"
)

// Ranking says which lists of the best to write, in place of a Table's answers.
type Ranking struct {
	Table
	Top        int      // 0 for the usual length
	Similar    string   // the id of the node whose likes are wanted
	Neighbours []string // the targets of a new source
}

// matchesAtOnce bounds the memory of the lists that wait to be written.
const matchesAtOnce = 1 << 20

var rankingHeader = regexp.MustCompile(`^(source,rank,target|rank,node(,kind)?),score\b`)

func (r Ranking) check() error {
	switch {
	case countTrue(r.IDs != nil, r.Neighbours != nil, r.Similar != "") > 1:
		return fault.Inputf("--ids, --neighbours and --similar each say whose list is wanted; pass one")
	case r.Logits || r.Probabilities:
		return fault.Inputf("--logits and --probabilities are a classifier's; leave them out of a ranking")
	}
	return nil
}

func countTrue(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

// Write ranks, writes the table, and reports time and memory to notes.
func (r Ranking) Write(ctx context.Context, stdout, notes io.Writer) error {
	guard, err := r.guardOut(rankingHeader)
	if err := cmp.Or(r.check(), err); err != nil {
		return err
	}
	end, err := scratch.Within(r.MemoryBudget)
	if err != nil {
		return err
	}
	defer end()
	began := time.Now()
	r.use = (*models.Model).CheckRanks
	p, err := r.open(ctx, notes, true)
	if err != nil {
		return err
	}
	asked, err := r.findAsked(p)
	if err != nil {
		return err
	}
	loaded := time.Now()
	recommender, err := p.recommender(ctx)
	if err != nil {
		return err
	}
	prepared := time.Now()
	write, err := r.rank(ctx, p, recommender, asked)
	if err != nil {
		return err
	}
	if err := r.deliver(guard, stdout, false, write); err != nil {
		return err
	}
	fmt.Fprint(notes, scratch.Report())
	fmt.Fprintf(notes, "ranked in %.1f ms: loading %.1f ms, vectors %.1f ms, searching and writing %.1f ms; peak memory %.1f MiB\n",
		milliseconds(time.Since(began)), milliseconds(loaded.Sub(began)), milliseconds(prepared.Sub(loaded)),
		milliseconds(time.Since(prepared)), peakMiB())
	return nil
}

func (p *predictor) recommender(ctx context.Context) (recommender *models.Recommender, err error) {
	err = p.withinBudget(func() error {
		recommender, err = p.model.Recommender(ctx, p.graph)
		return err
	})
	return recommender, err
}

// findAsked returns the nodes that the flags name, so that a wrong id is refused before the long work.
func (r Ranking) findAsked(p *predictor) ([]int32, error) {
	switch {
	case r.Similar != "":
		return p.findTyped("--similar", []string{r.Similar})
	case r.Neighbours != nil:
		return p.findTyped("--neighbours", p.ofKind(targetKind, r.Neighbours))
	}
	return p.findTyped("--ids", p.ofKind(sourceKind, r.IDs))
}

// The kinds of node, as indices.
const (
	sourceKind = iota
	targetKind
)

// ofKind puts a kind before the ids that name none. Where only one kind can be meant, it need not be spelt out.
func (p *predictor) ofKind(kind int, ids []string) []string {
	whole := slices.Clone(ids)
	for i, id := range ids {
		named := func(set graph.NodeSet) bool { return strings.HasPrefix(id, set.Name+graph.KindMark) }
		if p.graph.Sets != nil && !slices.ContainsFunc(p.graph.Sets, named) {
			whole[i] = graph.JoinID(p.graph.Sets[kind].Name, id)
		}
	}
	return whole
}

// nameNew returns the whole id of a new source. One that is given none is called "new", unless the graph has such a node.
func (p *predictor) nameNew(given string) string {
	name := p.ofKind(sourceKind, []string{cmp.Or(given, "new")})[0]
	for _, taken := p.find(name); taken && given == ""; _, taken = p.find(name) {
		name += "_"
	}
	return name
}

// rank returns the way to write the table. It has refused all that the flags can get wrong.
func (r Ranking) rank(ctx context.Context, p *predictor, recommender *models.Recommender, asked []int32) (func(io.Writer) error, error) {
	n := cmp.Or(r.Top, ranking.Cutoff)
	switch {
	case r.Similar != "":
		nearest, err := recommender.Similar(ctx, asked[0], n)
		return func(w io.Writer) error { return p.writeSimilar(w, nearest) }, err
	case r.Neighbours != nil:
		source := p.nameNew("")
		features, err := p.featuresOfNew(source, nil)
		if err != nil {
			return nil, err
		}
		best, err := recommender.TopOfNew(ctx, models.NewNode{Features: features, Neighbours: asked}, n)
		return func(w io.Writer) error {
			table := spreadsheet.NewRanking(w, p.graph.Sets != nil)
			p.addList(table, source, best)
			return table.Flush()
		}, err
	case r.IDs == nil:
		asked = recommender.Sources()
	}
	return func(w io.Writer) error { return p.writeTop(ctx, w, recommender, asked, n) }, recommender.CheckSources(asked)
}

// featuresOfNew takes the columns that a new source is not given for missing. Those of the other kind always are.
func (p *predictor) featuresOfNew(id string, given map[string]any) ([]float32, error) {
	encoding := p.model.Encoding
	if encoding == nil {
		return make([]float32, p.model.Spec.Features), nil
	}
	row, err := encoding.EncodeNode(id, encoding.WithMissing(given))
	return row.Values, err
}

func (p *predictor) writeTop(ctx context.Context, w io.Writer, recommender *models.Recommender, sources []int32, n int) error {
	table := spreadsheet.NewRanking(w, p.graph.Sets != nil)
	for some := range slices.Chunk(sources, max(matchesAtOnce/min(n, p.graph.Nodes()), 1)) {
		lists, err := recommender.Top(ctx, some, n)
		if err != nil {
			return err
		}
		for i, list := range lists {
			p.addList(table, p.graph.ID(int(some[i])), list)
		}
		if err := table.Flush(); err != nil {
			return err
		}
	}
	return table.Flush()
}

func (p *predictor) addList(table *spreadsheet.Ranking, source string, list []models.Match) {
	for index, match := range list {
		table.Add(source, index, p.graph.ID(int(match.Node)), match.Score)
	}
}

func (p *predictor) writeSimilar(w io.Writer, nearest []models.Match) error {
	kinds := p.graph.Sets != nil
	records := [][]string{slices.Concat([]string{"rank"}, spreadsheet.NodeHeader(kinds), []string{"score"})}
	for index, match := range nearest {
		kind, own := graph.SplitID(p.graph.ID(int(match.Node)), kinds)
		record := spreadsheet.AppendNode([]string{strconv.Itoa(index + 1)}, kind, own)
		records = append(records, append(record, spreadsheet.Number(match.Score)))
	}
	return csv.NewWriter(w).WriteAll(records)
}
