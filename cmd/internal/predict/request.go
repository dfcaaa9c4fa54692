package predict

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// request asks for known nodes by IDs, or for one new Node or Row.
type request struct {
	IDs    idList   `json:"ids"`
	Node   *newNode `json:"node"`
	Row    *newRow  `json:"row"`
	Logits bool     `json:"logits"`
}

type newNode struct {
	ID          id                `json:"id"`
	Columns     map[string]cell   `json:"columns"`  // as in the table of nodes
	Features    vector            `json:"features"` // or the row of the feature matrix
	Neighbours  idList            `json:"neighbours"`
	Weights     vector            `json:"weights"`
	Times       idList            `json:"times"`        // of the edges to the neighbours: like ids, text or numbers
	EdgeColumns []map[string]cell `json:"edge_columns"` // of those edges, as in their table
}

// id is text. A JSON number stands for its digits.
type id string

func (i *id) UnmarshalJSON(data []byte) error {
	if isNumber(data) {
		*i = id(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(i))
}

func isNumber(data []byte) bool { return data[0] == '-' || data[0] >= '0' && data[0] <= '9' }

// idList stops at the limit, before a longer list has taken its memory.
type idList []string

var errTooManyIDs = fault.Inputf("a request may list at most %d ids", maxIDs)

func (l *idList) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*[]string)(l))
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, err := decoder.Token()
	for *l = (idList{}); err == nil && decoder.More(); {
		if len(*l) == maxIDs {
			return errTooManyIDs
		}
		var next id
		err = decoder.Decode(&next)
		*l = append(*l, string(next))
	}
	return err
}

// cell is a column's value. A list or an object stays text, as in a table: decoded, it can be 50 times as large.
type cell struct{ value any }

func (c *cell) UnmarshalJSON(data []byte) error {
	switch {
	case data[0] == '[' || data[0] == '{':
		c.value = json.RawMessage(bytes.Clone(data))
	case isNumber(data):
		c.value = json.Number(data) // a column may hold a code too long for a float
	default:
		return json.Unmarshal(data, &c.value)
	}
	return nil
}

func plainCells(cells map[string]cell) map[string]any {
	if cells == nil {
		return nil
	}
	plain := make(map[string]any, len(cells))
	for name, c := range cells {
		plain[name] = c.value
	}
	return plain
}

// vector is a list of numbers that refuses null, which would otherwise pass for 0.
type vector []float32

func (v *vector) UnmarshalJSON(data []byte) error {
	if data[0] == '[' && bytes.Contains(data, []byte("null")) {
		return errors.New("null is not a number")
	}
	var numbers []float32
	err := json.Unmarshal(data, &numbers)
	*v = append(vector(nil), numbers...) // an empty list is as good as none
	return err
}

func parseRequest(content []byte) (r request, err error) {
	if err := decodeRequest(content, &r); err != nil {
		return r, err
	}
	if countTrue(r.IDs != nil, r.Node != nil, r.Row != nil) != 1 {
		return r, fault.Inputf(`give either "ids", a list of known nodes or rows, or a new "node" or "row"`)
	}
	return r, nil
}

func decodeRequest(content []byte, into any) error {
	err := decodeStrictly(content, into)
	if err == nil || errors.Is(err, errTooManyIDs) {
		return err
	}
	return fault.Inputf("the request is not JSON of the documented form: %.200s", err.Error())
}

func decodeStrictly(content []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("text follows it at byte %d", decoder.InputOffset())
	}
	return nil
}
