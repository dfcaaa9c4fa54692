package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The flag values here refuse what is out of range as it is set, so that the
// error can name the flag, or the line of a file, that it came from.

// choice is one of a few words, in any letter case.
type choice struct {
	value   *string
	words   []string
	aliases map[string]string
}

func oneOf(value *string, words ...string) choice { return choice{value: value, words: words} }

func (c choice) String() string { return *c.value }

// Choices is for shell completion.
func (c choice) Choices() []string { return c.words }

func (c choice) Type() string {
	if words := strings.Join(c.words, "|"); len(words) <= 24 {
		return words
	}
	return "NAME"
}

func (c choice) Set(text string) error {
	word := strings.ReplaceAll(strings.ToLower(text), "_", "-")
	if meant, ok := c.aliases[word]; ok {
		word = meant
	}
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("choose from %s", strings.Join(c.words, ", "))
	}
	*c.value = word
	return nil
}

// count is a whole number in a range, or a word that stands for a special one.
type count struct {
	value       *int
	least, most int
	word        string
	special     int
}

func between(value *int, least, most int) count { return count{value: value, least: least, most: most} }

func (c count) Type() string { return "N" }

func (c count) String() string {
	if c.word != "" && *c.value == c.special {
		return c.word
	}
	return strconv.Itoa(*c.value)
}

func (c count) Set(text string) error {
	if c.word != "" && strings.EqualFold(text, c.word) {
		*c.value = c.special
		return nil
	}
	number, err := strconv.Atoi(text)
	if errors.Is(err, strconv.ErrSyntax) {
		return errors.New("give a whole number")
	}
	if number < c.least || number > c.most {
		return fmt.Errorf("give a whole number from %d to %d", c.least, c.most)
	}
	*c.value = number
	return nil
}

// fanout is a list of neighbour counts, or "none".
type fanout struct{ value *[]int }

const noFanout = "none"

func (f fanout) Type() string   { return "LIST" }
func (f fanout) String() string { return strings.Join(f.GetSlice(), ",") }

func (f fanout) Set(text string) error { return f.Replace(strings.Split(text, ",")) }

// GetSlice, Append and Replace make it a list to pflag, and so to a config file.
func (f fanout) GetSlice() (items []string) {
	if *f.value == nil {
		return []string{noFanout}
	}
	for _, number := range *f.value {
		items = append(items, strconv.Itoa(number))
	}
	return items
}

func (f fanout) Append(item string) error {
	number, err := strconv.ParseInt(strings.TrimSpace(item), 10, 32)
	if err != nil || number < 1 && number != -1 {
		return errors.New("give none, or for each layer a number of neighbours from 1, or -1 for all, such as 15,10,5")
	}
	*f.value = append(*f.value, int(number))
	return nil
}

func (f fanout) Replace(items []string) error {
	*f.value = nil
	if len(items) == 1 && strings.EqualFold(items[0], noFanout) {
		return nil
	}
	for _, item := range items {
		if err := f.Append(item); err != nil {
			return err
		}
	}
	return nil
}

// quantity is a finite number that allowed accepts.
type quantity struct {
	value   *float64
	wanted  string
	allowed func(float64) bool
}

func probability(value *float64) quantity {
	return quantity{value, "of at least 0 and below 1", func(x float64) bool { return x >= 0 && x < 1 }}
}

func upTo(value *float64, most float64) quantity {
	return quantity{value, fmt.Sprint("from 0 to ", most), func(x float64) bool { return x >= 0 && x <= most }}
}

func positive(value *float64) quantity {
	return quantity{value, "above 0", func(x float64) bool { return x > 0 }}
}

func notNegative(value *float64) quantity {
	return quantity{value, "of at least 0", func(x float64) bool { return x >= 0 }}
}

func (q quantity) Type() string   { return "X" }
func (q quantity) String() string { return strconv.FormatFloat(*q.value, 'g', -1, 64) }

func (q quantity) Set(text string) error {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(number, 0) || !q.allowed(number) {
		return fmt.Errorf("give a number %s", q.wanted)
	}
	*q.value = number
	return nil
}
