package tables

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/database"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// databaseReader makes a database of the tables that --tables names.
type databaseReader struct {
	options  *Options
	trained  *columns.DatabaseEncoding // nil in training
	db       *database.Database
	encoding *columns.DatabaseEncoding
	tables   []*sourceTable
	labelled rowReader // of the target
	label    string    // the name of its column
}

// sourceTable is one table in the making.
type sourceTable struct {
	*database.Table
	schema  *columns.TableEncoding
	sheet   *table.Sheet // nil if it is implied
	roles   *roles
	ignored []loading.Ignored
	indices map[int]*KeyIndex // by column, for those that foreign keys name
	implied *idIndex
	lines   [][2]string // the columns that have a role, and the words for it
}

// ReadDatabase reads the tables of --tables, as their schema or the trained model says.
func ReadDatabase(ctx context.Context, o *Options) (*database.Database, error) {
	r := &databaseReader{options: o, trained: o.Encoding.OfTables(), db: &database.Database{TrainingEnd: math.Inf(1)}}
	open := r.openToTrain
	if r.trained != nil {
		open = r.openToPredict
	}
	if err := open(ctx); err != nil {
		return nil, err
	}
	if err := r.resolveKeys(); err != nil {
		return nil, err
	}
	if err := r.readTimes(); err != nil {
		return nil, err
	}
	if err := r.readTarget(); err != nil {
		return nil, err
	}
	for _, t := range r.tables {
		if err := r.encode(ctx, t); err != nil {
			return nil, err
		}
	}
	if r.trained == nil {
		r.warnOfTimes()
	}
	return r.db, ctx.Err()
}

// ReadSources loads every table of --tables.
func ReadSources(ctx context.Context, o *loading.Options) ([]loading.Source, error) {
	files, others, err := table.ListTables(o.TablePaths())
	if err != nil {
		return nil, err
	}
	if len(others) > 0 {
		o.Notef("not read, since they are not named as CSV, TSV or Parquet files are: %s", table.ListNames(others))
	}
	sources := make([]loading.Source, len(files))
	for i, file := range files {
		sources[i].Name = file.Name
	}
	target, label := loading.CutTable(sources, o.Target)
	for i, file := range files {
		tags := ""
		if i == target {
			tags = label
		}
		if sources[i].Sheet, err = loadSource(ctx, file.Path, tags, o); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

func loadSource(ctx context.Context, path, tags string, o *loading.Options) (*table.Sheet, error) {
	hints := table.Hints{Encoding: o.TextEncoding, Names: slices.Concat(idNames, splitNames), Tags: tags, LikelyHeaded: true}
	t, err := table.OpenAll([]string{path}, hints)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	sheet, err := t.Load(ctx, arrays.MaxNodes)
	warnOfLackingColumns(t, &Options{Options: o})
	return sheet, err
}

func (r *databaseReader) openToTrain(ctx context.Context) error {
	o := r.options
	sources, err := ReadSources(ctx, o.Options)
	if err != nil {
		return err
	}
	target, label, err := o.FindTarget(sources)
	if err != nil {
		return err
	}
	schemas, err := o.FindSchema(sources, o.Options)
	if err != nil {
		return err
	}
	r.label = sources[target].Names[label]
	r.encoding = &columns.DatabaseEncoding{Target: sources[target].Name}
	r.db.Encoding = &columns.Encoding{Version: columns.EncodingVersion, Database: r.encoding}
	for _, schema := range schemas {
		r.encoding.Tables = append(r.encoding.Tables, schema.TableEncoding)
	}
	names := loading.SourceNames(sources)
	for i, schema := range schemas {
		t := r.addTable(&r.encoding.Tables[i])
		if !schema.Implied {
			t.adopt(sources[names.Find(schema.Name)].Sheet)
		}
		t.ignored = schema.Ignored
	}
	return nil
}

// openToPredict reads only the model's tables. --target may name another file for the one that had the labels.
func (r *databaseReader) openToPredict(ctx context.Context) error {
	o := r.options
	r.encoding, r.db.Encoding, r.label = r.trained, o.Encoding, o.Encoding.LabelColumn
	if o.Schema != "" {
		o.Notef("%s is not read: the model remembers its schema", o.Schema)
	}
	files, _, err := table.ListTables(o.TablePaths())
	if err != nil {
		return err
	}
	sources := make([]loading.Source, len(files))
	for i, file := range files {
		sources[i].Name = file.Name
	}
	names := loading.SourceNames(sources)
	for i := range r.trained.Tables {
		t := r.addTable(&r.trained.Tables[i])
		if t.schema.Implied {
			continue
		}
		at, tags, remedy := names.Find(t.Name), "", "add it with --tables"
		if t.Name == r.trained.Target {
			tags, remedy = o.tagColumn(), remedy+", or name the table whose rows are to be answered with --target TABLE."+r.label
			if at, err = r.findTrainedTarget(sources, at); err != nil {
				return err
			}
		}
		if at < 0 {
			return fault.Inputf("the model reads a table %q, which is not among %s; %s", t.Name, table.ListNames(names.Names), remedy)
		}
		sheet, err := loadSource(ctx, files[at].Path, tags, o.Options)
		if err != nil {
			return err
		}
		t.adopt(sheet)
	}
	return nil
}

// findTrainedTarget returns the source that --target names, or else the one that was found by the model's name for it.
func (r *databaseReader) findTrainedTarget(sources []loading.Source, found int) (int, error) {
	given := r.options.Target
	if given == "" {
		return found, nil
	}
	at, label := loading.CutTable(sources, given)
	isOther := func(t columns.TableEncoding) bool {
		return t.Name != r.trained.Target && !t.Implied && table.Fold(t.Name) == table.Fold(sources[at].Name)
	}
	if at < 0 || table.Fold(label) != table.Fold(r.label) || slices.ContainsFunc(r.trained.Tables, isOther) {
		return 0, fault.Inputf("--target %q: the model answers %s.%s; leave the flag out, or name a table like that one as TABLE.%[3]s",
			given, r.trained.Target, r.label)
	}
	return at, nil
}

func (r *databaseReader) addTable(schema *columns.TableEncoding) *sourceTable {
	t := &sourceTable{Table: &database.Table{Name: schema.Name}, schema: schema, indices: map[int]*KeyIndex{}}
	if schema.Implied {
		t.implied = newIDIndex(0)
	}
	if schema.Name == r.encoding.Target {
		r.db.Target = len(r.tables)
	}
	r.tables, r.db.Tables = append(r.tables, t), append(r.db.Tables, t.Table)
	return t
}

func (t *sourceTable) adopt(sheet *table.Sheet) {
	t.sheet, t.Rows, t.roles = sheet, sheet.Rows(), &roles{sheet: sheet, rest: columns.FieldsOf(sheet, nil)}
}

func (r *databaseReader) target() *sourceTable { return r.tables[r.db.Target] }

// claim returns a column that the schema gives a role, and keeps it from becoming a feature.
func (t *sourceTable) claim(name, role string) (*columns.Field, error) {
	column := t.sheet.Find(name)
	if column < 0 {
		return nil, fault.Inputf("%s has no column %q, which was %s in training; add it (%s)",
			t.sheet.Path, name, role, describeColumns(t.sheet.Table))
	}
	t.roles.take(column)
	return &columns.Field{Name: t.sheet.Names[column], Sheet: t.sheet, Column: column}, nil
}

func (t *sourceTable) say(column, words string) {
	t.lines = append(t.lines, [2]string{table.ListNames([]string{column}), words})
}

// readTarget reads the labels, and splits their rows as a table of nodes or of edges would be.
func (r *databaseReader) readTarget() error {
	t, l := r.target(), &r.labelled
	if t.Rows == 0 {
		return fault.Inputf("%s has no rows", t.sheet.Path)
	}
	flags := r.options.Flags
	flags.EdgeRows, flags.Edges, flags.LabelColumn = true, t.sheet.Path, r.label
	l.options, l.roles = &Options{Options: r.options.With(flags)}, t.roles
	// The labels' reader writes to the encoding, which in prediction is the model's.
	l.graph = &loading.Graph{Name: t.Name, IDs: t.IDs, Times: t.Times, Encoding: r.db.Encoding}
	if r.trained != nil {
		l.graph.Encoding = new(*r.db.Encoding)
	}
	g, o := l.graph, l.options
	if g.IDs == nil {
		for row := range t.Rows {
			g.IDs = append(g.IDs, strconv.Itoa(row))
		}
	}
	if err := t.roles.followFlags("", o); err != nil {
		return err
	}
	t.takeIgnored()
	t.roles.findSplit(o)
	g.Encoding.LabelColumn, g.Encoding.SplitColumn = r.label, t.roles.split.NameOrEmpty()
	if err := r.splitTarget(); err != nil {
		return err
	}
	r.db.Labelled = g
	if r.trained != nil {
		return r.checkDelay()
	}
	t.say(r.label, describeLabels(g))
	for _, f := range append(t.roles.masks, t.roles.split) {
		if f != nil {
			t.say(f.Name, "the split")
		}
	}
	return cmp.Or(g.CheckSplit(o.Options), r.readDelay())
}

func (r *databaseReader) splitTarget() error {
	l := &r.labelled
	if l.timeline == nil {
		return l.readSplit()
	}
	if err := l.readLabelColumn(); err != nil {
		return err
	}
	if r.trained == nil && l.roles.split == nil && l.roles.masks == nil && hasFewTimes(l.graph) {
		l.graph.CompleteSplit(l.options.Options)
		l.graph.Stages = make([]graph.Stage, len(l.graph.Times))
		_, last := l.graph.Periods()
		r.db.TrainingEnd = last[graph.Train]
		return nil
	}
	if err := l.splitLabelled(); err != nil {
		return err
	}
	l.graph.Split = loading.SplitRule{Seed: l.options.SplitSeed, Given: true}
	if r.trained != nil {
		return nil
	}
	_, last := l.graph.Periods()
	r.db.TrainingEnd = last[graph.Train]
	if !slices.Contains(l.graph.Splits, graph.Validation) { // the split does not follow the times
		stages := l.graph.Stages
		l.graph.Stages = nil
		l.graph.CompleteSplit(l.options.Options)
		l.graph.Stages = stages
	}
	return nil
}

// hasFewTimes reports whether the labels are of too few times to split by them, as those of one cut-off date are.
func hasFewTimes(g *loading.Graph) bool {
	const splits = 3
	times := map[float64]bool{}
	for row, label := range g.Labels {
		if label != graph.Unlabelled && len(times) < splits {
			times[g.Times[row]] = true
		}
	}
	return len(times) < splits
}

func (r *databaseReader) readDelay() error {
	text, timeline := r.options.LabelDelay, r.labelled.timeline
	if text == "" {
		return nil
	}
	if timeline == nil {
		return fault.Inputf("--label-delay: the rows of %s have no time; name its column with --schema", r.target().sheet.Path)
	}
	delay, err := timeline.readDelay(text)
	r.encoding.LabelDelay = &delay
	return err
}

// checkDelay refuses a table, or a delay, that would give a model other labels to read than it had in training.
func (r *databaseReader) checkDelay() error {
	trained, text := r.trained.LabelDelay, r.options.LabelDelay
	if trained != nil && r.target().roles.label == nil {
		return fault.Inputf("%s has no column %q, and the model reads the labels of earlier rows (--label-delay); "+
			"give those rows too, and leave the new ones' labels empty", r.target().sheet.Path, r.label)
	}
	return checkSameDelay(text, trained, r.labelled.timeline)
}
