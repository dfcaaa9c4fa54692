package tables

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/database"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// KeyIndex finds a table's row by its key, however another table spells that.
type KeyIndex struct {
	exact *idIndex
	// loose has the keys in their plainest spelling. It is nil if that would make two of them one.
	loose *idIndex
}

// NewKeyIndex refuses an empty or a repeated key.
func NewKeyIndex(f *columns.Field) (*KeyIndex, error) {
	exact := newIDIndex(f.Sheet.Rows())
	for row := range f.Sheet.Rows() {
		const remedy = "keep one row for each key, or name another key with --schema"
		switch key := f.Cell(row); {
		case key == "":
			return nil, f.Errorf(row, "is an empty key; %s", remedy)
		case exact.add(strings.Clone(key)) == row:
		case isRounded(key):
			return nil, f.Errorf(row, roundedCause)
		default:
			earlier := f.Sheet.Place(f.Sheet.Line(int(exact.find(key))))
			return nil, f.Errorf(row, "repeats the key of %s; %s", strings.TrimPrefix(earlier, f.Sheet.Path+" "), remedy)
		}
	}
	if !slices.ContainsFunc(exact.ids, func(key string) bool { return looseKey(key) != key }) {
		return &KeyIndex{exact, exact}, nil
	}
	loose := newIDIndex(len(exact.ids))
	for row, key := range exact.ids {
		if loose.add(looseKey(key)) != row {
			return &KeyIndex{exact: exact}, nil
		}
	}
	return &KeyIndex{exact, loose}, nil
}

// looseKey is equal for 12, 12.0 and 012, and for a UUID or an address in either letter case.
func looseKey(key string) string {
	if lower := strings.ToLower(key); lower != key && caseless.MatchString(lower) {
		return lower
	}
	return plainNumber(columns.PlainSpelling(key))
}

// Find returns database.None for a key that no row has.
func (x *KeyIndex) Find(key string) int32 {
	row := findNumberOrID(x.exact, key)
	if row < 0 && key != "" && x.loose != nil {
		return x.loose.find(looseKey(key))
	}
	return row
}

// Keys returns each row's.
func (x *KeyIndex) Keys() []string { return x.exact.ids }

// IsEmptyKey reports whether a cell that names no row only says that there is none.
func IsEmptyKey(cell string) bool {
	plain := columns.PlainSpelling(cell)
	return table.Missing(cell) || plain == "0" || isPlaceholder(plain)
}

// index returns that of one of the table's columns.
func (t *sourceTable) index(name string) (*KeyIndex, error) {
	f, err := t.claim(name, "a key")
	if err != nil {
		return nil, err
	}
	if t.indices[f.Column] == nil {
		t.indices[f.Column], err = NewKeyIndex(f)
	}
	return t.indices[f.Column], err
}

// resolveKeys gives the tables their ids and their foreign keys.
func (r *databaseReader) resolveKeys() error {
	for _, t := range r.tables {
		if err := r.readOwnKey(t); err != nil {
			return err
		}
	}
	for _, t := range r.tables {
		for _, key := range t.schema.Keys {
			if err := r.resolve(t, key); err != nil {
				return err
			}
		}
	}
	for _, t := range r.tables {
		if t.implied != nil {
			t.IDs, t.Rows = t.implied.ids, len(t.implied.ids)
		}
	}
	return nil
}

// readOwnKey lets prediction do without a key that names neither the answers nor the rows of a foreign key.
func (r *databaseReader) readOwnKey(t *sourceTable) error {
	needed := t == r.target() || r.encoding.IsNamedByKeys(t.Name)
	if t.schema.Key == "" || !needed && t.sheet.Find(t.schema.Key) < 0 {
		return nil
	}
	index, err := t.index(t.schema.Key)
	if err != nil {
		return err
	}
	t.IDs = index.Keys()
	t.say(t.schema.Key, "the key")
	return nil
}

func (r *databaseReader) resolve(t *sourceTable, key columns.ForeignKey) error {
	f, err := t.claim(key.Column, "a foreign key")
	if err != nil {
		return err
	}
	to := r.encoding.Find(key.Table)
	parent, rows := r.tables[to], make([]int32, t.Rows)
	t.Keys = append(t.Keys, database.ForeignKey{Column: key.Column, To: to, Rows: rows})
	if parent.implied != nil {
		parent.gather(f, rows)
		t.say(key.Column, fmt.Sprintf("a key to %s, which has no table, and so no features", parent.Name))
		return nil
	}
	index, err := parent.index(cmp.Or(key.Key, parent.schema.Key))
	if err != nil {
		return err
	}
	spread.Over(len(rows), 1<<14, func(first, end int) {
		for row := first; row < end; row++ {
			rows[row] = index.Find(f.Cell(row))
		}
	})
	tally := tallyKeys(f, rows)
	t.say(key.Column, "a key to "+parent.Name+tally.String())
	return r.checkDangling(t, parent, f, tally, index)
}

// gather makes the values of a foreign key the rows of an implied table.
func (t *sourceTable) gather(f *columns.Field, rows []int32) {
	for row := range rows {
		key := looseKey(f.Cell(row))
		switch rows[row] = t.implied.find(key); {
		case rows[row] >= 0:
		case table.Missing(key) || key == "-1":
			rows[row] = database.None
		default:
			rows[row] = int32(t.implied.add(strings.Clone(key)))
		}
	}
}

// keyTally counts the cells of a foreign key that name no row.
type keyTally struct {
	empty, dangling int
	first           int      // the first row that dangles
	unknown         []string // the first few of their keys
}

func tallyKeys(f *columns.Field, rows []int32) (t keyTally) {
	for row, parent := range rows {
		switch {
		case parent != database.None:
		case IsEmptyKey(f.Cell(row)):
			t.empty++
		default:
			if t.dangling == 0 {
				t.first = row
			}
			if t.dangling < keptUnknown {
				t.unknown = append(t.unknown, f.Cell(row))
			}
			t.dangling++
		}
	}
	return t
}

func (t keyTally) String() (words string) {
	if t.empty > 0 {
		words += fmt.Sprintf("; %d are empty", t.empty)
	}
	if t.dangling > 0 {
		words += fmt.Sprintf("; %d name a missing row, and are left out", t.dangling)
	}
	return words
}

// checkDangling accepts the keys to missing rows that real dumps have. In prediction the tables may have been cut at
// any time, so there it stops only if the rows to be answered would know nothing.
func (r *databaseReader) checkDangling(t, parent *sourceTable, f *columns.Field, tally keyTally, index *KeyIndex) error {
	o, filled := r.options, t.Rows-tally.empty
	if at := slices.IndexFunc(tally.unknown, isRounded); at >= 0 {
		return fault.Inputf("%s column %q: the key %q %s", t.sheet.Path, f.Name, tally.unknown[at], roundedCause)
	}
	if 4*tally.dangling <= filled {
		return nil
	}
	cause := fmt.Sprintf("is not in %s (%d such keys of %d)%s", parent.sheet.Path, tally.dangling, filled,
		lookalikes(tally.unknown, index.Keys()))
	tooMany := 2*tally.dangling > filled
	if r.trained != nil {
		tooMany = t == r.target() && tally.dangling == filled && filled >= enoughRows && parent.Rows > 0
	}
	if tooMany && !o.DropDangling {
		return f.Errorf(tally.first, "%s. If the column is no key to that table, say so with --schema; if the table leaves those "+
			"rows out on purpose, pass --drop-dangling", cause)
	}
	o.Warnf("%v; those keys are left out", f.Errorf(tally.first, "%s", cause))
	return nil
}
