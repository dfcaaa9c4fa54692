package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/metric"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/units"
)

// sweep is some rows of a sweep, in the order in which they ran.
type sweep []runfolder.SweepRow

var errEmptySweep = errors.New("the sweep has no finished run")

// WriteSweep writes the report of a sweep.
func WriteSweep(w io.Writer, rows []SweepRow) error {
	if len(rows) == 0 {
		return errEmptySweep
	}
	s := sweep(rows)
	datasets := distinct(s, byDataset)
	title := "Sweep on " + strings.Join(datasets, ", ")
	speed, verdicts := s.speedTable()
	by := s.yardstick()
	p := page{Title: title, Articles: []article{{
		Title: title,
		Lead: fmt.Sprintf("Runs: %s. Seeds: %d. Figures are the mean ± the standard deviation over seeds.",
			count(len(s)), len(distinct(s, bySeed))),
		Warnings: s.warnings(),
		Sections: []section{
			{Title: "Test " + by.Title + " against the number of parts", Legend: s.legend(), Charts: s.accuracyCharts()},
			{Title: "Speed-up", Text: strings.Join(verdicts, " "), Tables: speed},
			{Title: by.Axis("Test "+by.Title) + " and cost", Tables: s.accuracyTables()},
		},
	}}}
	return p.write(w)
}

// warnings returns those of all runs, each once.
func (s sweep) warnings() (all []string) {
	for _, row := range s {
		all = append(all, row.Warnings...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func byDataset(r runfolder.SweepRow) string { return r.Dataset }
func byGNN(r runfolder.SweepRow) string     { return r.GNN }
func byMode(r runfolder.SweepRow) string    { return r.Mode }
func byRate(r runfolder.SweepRow) string    { return r.CompressionRate }
func byK(r runfolder.SweepRow) int          { return r.K }
func bySeed(r runfolder.SweepRow) uint64    { return r.Seed }

// distinct returns the values of key, in the order met.
func distinct[K comparable](s sweep, key func(runfolder.SweepRow) K) []K {
	var values []K
	for _, row := range s {
		if value := key(row); !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

func where[K comparable](s sweep, key func(runfolder.SweepRow) K, value K) sweep {
	return slices.DeleteFunc(slices.Clone(s), func(row runfolder.SweepRow) bool { return key(row) != value })
}

// groups divides the rows by key, in the order met.
func groups[K comparable](s sweep, key func(runfolder.SweepRow) K) []sweep {
	var all []sweep
	for _, value := range distinct(s, key) {
		all = append(all, where(s, key, value))
	}
	return all
}

// cells divides the rows by what decides the teacher, but for the seed.
func (s sweep) cells() []sweep {
	var all []sweep
	for _, model := range groups(s, func(r runfolder.SweepRow) [2]string { return [2]string{r.Dataset, r.GNN} }) {
		for _, mode := range groups(model, byMode) {
			slices.SortStableFunc(mode, func(a, b runfolder.SweepRow) int { return cmp.Compare(a.K, b.K) })
			all = append(all, groups(mode, byK)...)
		}
	}
	return all
}

// estimate is a figure's mean and sample standard deviation over seeds.
type estimate struct {
	mean, spread float64
	seeds        int
}

// estimate counts each seed once: the rows of one seed repeat their teacher,
// and workers and devices change no answer.
func (s sweep) estimate(of func(runfolder.SweepRow) float64) estimate {
	seeds := groups(s, bySeed)
	e := estimate{seeds: len(seeds)}
	for _, rows := range seeds {
		e.mean += of(rows[0]) / float64(e.seeds)
	}
	for _, rows := range seeds {
		e.spread += math.Pow(of(rows[0])-e.mean, 2) / float64(max(e.seeds-1, 1))
	}
	e.spread = math.Sqrt(e.spread)
	return e
}

func (e estimate) show(format func(float64) string) string {
	switch e.seeds {
	case 0:
		return missing
	case 1:
		return format(e.mean)
	}
	return format(e.mean) + " ± " + format(e.spread)
}

func teacherEpoch(r runfolder.SweepRow) float64 { return r.Teacher.EpochSeconds }
func workerMemory(r runfolder.SweepRow) float64 { return r.WorkerPeakRSSMiB }

// size is one of the model sizes that a sweep compares.
type size struct {
	rate   string // of compression; empty for the teacher
	colour colour
}

// sizes returns the teacher, then the students from the largest down.
func (s sweep) sizes() []size {
	students := slices.DeleteFunc(groups(s, byRate), func(rows sweep) bool { return rows[0].CompressionRate == "" })
	slices.SortStableFunc(students, func(a, b sweep) int { return cmp.Compare(b[0].Student.Parameters, a[0].Student.Parameters) })
	sizes := []size{{"", nth(0)}}
	for i, rows := range students {
		sizes = append(sizes, size{rows[0].CompressionRate, nth(len(students) - i)})
	}
	return sizes
}

func (z size) name() string {
	if z.rate == "" {
		return "teacher"
	}
	return z.rate + " compression"
}

// estimate measures the models of this size among rows.
func (z size) estimate(rows sweep, of func(runfolder.SweepModel) float64) estimate {
	if z.rate == "" {
		return rows.estimate(func(r runfolder.SweepRow) float64 { return of(r.Teacher) })
	}
	return where(rows, byRate, z.rate).estimate(func(r runfolder.SweepRow) float64 { return of(r.Student) })
}

// yardstick is that of every row, as they share their labels.
func (s sweep) yardstick() metric.Metric {
	if len(s) == 0 {
		return metric.Of("accuracy")
	}
	return metric.Of(runfolder.Yardstick(s[0].LabelType, s[0].Metric))
}

// accuracyTables returns a table for each data set and architecture.
func (s sweep) accuracyTables() []table {
	tables := s.scoreTables("", runfolder.SweepModel.Test)
	// Where accuracy did not choose the epochs, the classes are skewed and it says little.
	skewed := func(r runfolder.SweepRow) bool {
		return r.LabelType == graph.ClassLabel && r.Metric != "" && r.Metric != "accuracy"
	}
	if slices.ContainsFunc(s, skewed) {
		tables = append(tables, s.scoreTables("Macro-F1: ", func(m runfolder.SweepModel) float64 { return m.TestMacroF1 })...)
	}
	return tables
}

func (s sweep) scoreTables(label string, score func(runfolder.SweepModel) float64) []table {
	var tables []table
	for _, data := range groups(s, byDataset) {
		for _, rows := range groups(data, byGNN) {
			t := table{Header: []string{"mode", "k", "edges cut"}}
			var parameters []string
			for _, z := range rows.sizes() {
				t.Header = append(t.Header, z.name())
				e := z.estimate(rows, func(m runfolder.SweepModel) float64 { return float64(m.Parameters) })
				parameters = append(parameters, count(int(math.Round(e.mean))))
			}
			t.Header = append(t.Header, "teacher's epoch", "largest worker")
			t.Caption = label + fmt.Sprintf("%s, %s (%s parameters)", rows[0].Dataset, strings.ToUpper(rows[0].GNN), strings.Join(parameters, " / "))
			for _, c := range rows.cells() {
				row := []string{c[0].Mode, count(c[0].K), units.Percent(c[0].CutFraction)}
				for _, z := range rows.sizes() {
					row = append(row, z.estimate(c, score).show(s.yardstick().Bare))
				}
				fastest := slices.MinFunc(groups(c, bySetting), byEpochTime)
				t.add(append(row, units.Duration(fastest.estimate(teacherEpoch).mean), units.Mebibytes(fastest.estimate(workerMemory).mean))...)
			}
			tables = append(tables, t)
		}
	}
	return tables
}

// bySetting names what changes a run's speed but not its answer.
func bySetting(r runfolder.SweepRow) string {
	if r.Workers == 1 {
		return "1 worker on " + r.Device
	}
	return fmt.Sprintf("%d workers on %s", r.Workers, r.Device)
}

func byEpochTime(a, b sweep) int {
	return cmp.Compare(a.estimate(teacherEpoch).mean, b.estimate(teacherEpoch).mean)
}

// speedTable compares the settings of each cell that ran under several with
// its fewest CPU workers, and names the fastest. Without such cells there is no table.
func (s sweep) speedTable() (tables []table, verdicts []string) {
	t := table{Caption: "The teacher's epoch", Header: []string{"work", "setting", "epoch", "speed-up", "largest worker"}}
	for _, c := range s.cells() {
		settings := groups(c, bySetting)
		if len(settings) < 2 {
			continue
		}
		slices.SortStableFunc(settings, func(a, b sweep) int {
			return cmp.Or(cmp.Compare(a[0].Device, b[0].Device), cmp.Compare(a[0].Workers, b[0].Workers)) // cpu before cuda
		})
		work := fmt.Sprintf("%s, %s, %s, k=%d", c[0].Dataset, strings.ToUpper(c[0].GNN), c[0].Mode, c[0].K)
		base, best := settings[0].estimate(teacherEpoch).mean, bySetting(slices.MinFunc(settings, byEpochTime)[0])
		for _, rows := range settings {
			epoch, setting := rows.estimate(teacherEpoch), bySetting(rows[0])
			speedUp := fmt.Sprintf("%.2f×", base/epoch.mean)
			row := t.add(work, setting, epoch.show(units.Duration), speedUp, units.Mebibytes(rows.estimate(workerMemory).mean))
			if setting == best {
				row[1].Strong, row[3].Strong = true, true
				verdicts = append(verdicts, fmt.Sprintf("Best for %s: %s (%s).", work, best, speedUp))
			}
		}
	}
	if len(t.Rows) == 0 {
		return nil, nil
	}
	return []table{t}, verdicts
}
