package schema

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/database"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/tables"
)

// sketch describes a database with a line for each table: its name, its number of rows, and its columns as NAME=KIND.
// A kind says both what the cells are and how they should be read:
//
//	#  #a  #gaps       the key: 1, 2, 3; text; numbers far apart
//	>table  1>table    a foreign key; one that never repeats. With ? after it, a third are empty
//	~noun              a key without a table
//	@  @unix  @step    the time
//	later  past        other dates: after the time, and long before
//	label num count cat name code
type sketch string

type sketchedTable struct {
	name         string
	rows         int
	names, kinds []string
}

func (s sketch) tables() (all []sketchedTable) {
	for line := range strings.Lines(strings.TrimSpace(string(s))) {
		words := strings.Fields(line)
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], "+", " ")
		}
		t := sketchedTable{name: words[0]}
		t.rows, _ = strconv.Atoi(words[1])
		for _, column := range words[2:] {
			name, kind, _ := strings.Cut(column, "=")
			t.names, t.kinds = append(t.names, name), append(t.kinds, cmp.Or(kind, "num"))
		}
		all = append(all, t)
	}
	return all
}

func isKey(kind string) bool { return kind[0] == '#' }

func (t sketchedTable) key(row int) string {
	switch t.kinds[slices.IndexFunc(t.kinds, isKey)] {
	case "#a":
		return fmt.Sprintf("%c%x", t.name[0], rand.NewPCG(uint64(t.rows), uint64(row)).Uint64())
	case "#gaps":
		return strconv.Itoa(100_000 + t.rows + 37*row)
	}
	return strconv.Itoa(row + 1)
}

func (t sketchedTable) cell(kind string, row int, all []sketchedTable, random *rand.Rand) string {
	at := time.Date(2022, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(row) * 600 * 24 * time.Hour / time.Duration(t.rows)).Add(time.Minute)
	if once, to, isLink := strings.Cut(strings.TrimSuffix(kind, "?"), ">"); isLink {
		parent := all[slices.IndexFunc(all, func(other sketchedTable) bool { return other.name == to })]
		switch {
		case strings.HasSuffix(kind, "?") && row%3 == 0:
			return ""
		case once != "":
			return parent.key(row)
		}
		return parent.key(random.IntN(parent.rows))
	}
	switch kind {
	case "#", "#a", "#gaps":
		return t.key(row)
	case "@":
		return at.Format(time.DateTime)
	case "@unix":
		return strconv.FormatInt(at.Unix(), 10)
	case "@step":
		return strconv.Itoa(100 * row / t.rows)
	case "later":
		return at.AddDate(0, 0, 2+random.IntN(20)).Format(time.DateTime)
	case "past":
		return at.AddDate(-20, 0, -random.IntN(9000)).Format(time.DateOnly)
	case "label":
		return strconv.Itoa(random.IntN(2))
	case "num":
		return fmt.Sprintf("%.2f", 100*random.Float64())
	case "count":
		return strconv.Itoa(1 + random.IntN(20))
	case "code":
		return strconv.Itoa(1 + random.IntN(4))
	case "cat":
		return []string{"north", "south", "east"}[random.IntN(3)]
	case "name":
		return fmt.Sprintf("n%x", random.Uint64())
	}
	return strconv.Itoa(1 + random.IntN(60))
}

// write returns the options that name the tables and the label.
func (s sketch) write(t *testing.T) dataset.Options {
	o, all, random := dataset.Options{Tables: t.TempDir(), FindSchema: Find}, s.tables(), rand.New(rand.NewPCG(1, 2))
	for _, table := range all {
		lines := []string{strings.Join(table.names, ",")}
		for row := range table.rows {
			var cells []string
			for _, kind := range table.kinds {
				cells = append(cells, table.cell(kind, row, all, random))
			}
			lines = append(lines, strings.Join(cells, ","))
		}
		put(t, o, table.name+".csv", strings.Join(lines, "\n")+"\n")
		if at := slices.Index(table.kinds, "label"); at >= 0 {
			o.Target = table.name + "." + table.names[at]
		}
	}
	return o
}

// roles lists the foreign keys and the times that the sketch declares.
func (s sketch) roles() (roles []string) {
	for _, table := range s.tables() {
		for i, kind := range table.kinds {
			if strings.ContainsAny(kind, ">~@") {
				kind = strings.Trim(kind, "1?")
				if kind[0] == '@' {
					kind = "@"
				}
				roles = append(roles, table.name+"."+table.names[i]+kind)
			}
		}
	}
	return roles
}

// rolesOf is sketch.roles for what was read.
func rolesOf(e *columns.DatabaseEncoding) (roles []string) {
	for _, table := range e.Tables {
		for _, key := range table.Keys {
			mark := ">"
			if e.Tables[e.Find(key.Table)].Implied {
				mark = "~"
			}
			roles = append(roles, table.Name+"."+key.Column+mark+key.Table)
		}
		if table.Time.Name != "" {
			roles = append(roles, table.Name+"."+table.Time.Name+"@")
		}
	}
	return roles
}

// put writes a file among the tables.
func put(t *testing.T, o dataset.Options, name, content string) string {
	path := filepath.Join(o.Tables, name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
	return path
}

// edit rewrites a table's lines, of which the first is the header.
func edit(t *testing.T, o dataset.Options, table string, change func(lines []string) []string) {
	content, err := os.ReadFile(filepath.Join(o.Tables, table+".csv"))
	require.NoError(t, err)
	put(t, o, table+".csv", strings.Join(change(strings.Split(strings.TrimSpace(string(content)), "\n")), "\n")+"\n")
}

// read returns the database, and what was printed of it.
func read(t *testing.T, o dataset.Options) (*database.Database, string, error) {
	var notes strings.Builder
	o.Notes, o.Predicting = &notes, o.Encoding != nil
	options := &loading.Options{Flags: loading.Flags(o)}
	if err := options.Validate(); err != nil {
		return nil, "", err
	}
	db, err := tables.ReadDatabase(t.Context(), &tables.Options{Options: options})
	return db, notes.String(), err
}

func mustRead(t *testing.T, o dataset.Options) (*database.Database, string) {
	t.Helper()
	db, notes, err := read(t, o)
	require.NoError(t, err)
	return db, notes
}

func requireRefusal(t *testing.T, o dataset.Options, words ...string) {
	t.Helper()
	_, _, err := read(t, o)
	for _, word := range words {
		require.ErrorContains(t, err, word)
	}
}

func tableOf(db *database.Database, name string) (*database.Table, *columns.TableEncoding) {
	at := db.Encoding.Database.Find(name)
	return db.Tables[at], &db.Encoding.Database.Tables[at]
}

func featureNames(db *database.Database, table string) (names []string) {
	_, encoding := tableOf(db, table)
	for _, c := range encoding.Columns {
		names = append(names, c.Name)
	}
	return names
}
