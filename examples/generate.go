// Command examples writes the synthetic tables in the folders shop and bank.
package main

//go:generate go run .

import (
	"encoding/csv"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

type tables struct {
	*rand.Rand
	rows map[string][][]string // by table; the first is the header
}

func newTables() *tables {
	return &tables{Rand: rand.New(rand.NewPCG(1, 2)), rows: map[string][][]string{}}
}

func (t *tables) add(table string, cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = fmt.Sprint(cell)
	}
	t.rows[table] = append(t.rows[table], row)
}

func (t *tables) oneOf(words []string) string { return words[t.IntN(len(words))] }

func dateOf(day int) string {
	return time.Date(2023, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func (t *tables) write(folder string) error {
	for name, rows := range t.rows {
		var text strings.Builder
		if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, name+".csv"), []byte(text.String()), 0o666); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	if err := errors.Join(newShop().write("shop"), newBank().write("bank")); err != nil {
		log.Fatal(err)
	}
}
