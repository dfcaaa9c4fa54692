package schema

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
)

func FuzzDatabase(f *testing.F) {
	const (
		customers = "id,age,tags\n1,30,a|b\n2,41,b\n3,,\n"
		orders    = "id,customer_id,ordered_at,total\n1,1,2024-01-02,5\n2,1,2024-02-03,7.5\n3,,2024-03-01,1\n4,3,2024-03-09,2\n"
		churn     = "customer_id,date,left,split\n1,2024-02-01,0,train\n2,2024-02-01,1,train\n3,2024-03-01,1,val\n1,2024-04-01,0,test\n"
	)
	f.Add(customers, orders, churn, "")
	f.Add(customers, orders, churn, "tables:\n  orders: {key: id, time: ordered_at, foreign_keys: {customer_id: customers}, ignore: [total]}\n")
	f.Add(customers, orders, churn, "tables:\n  customers: {skip: true}\n  orders: {time_from: customer_id, keep: [total]}\n  shops: {implied: true}\n")
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, customers, orders, churn, schema string) {
		o := dataset.Options{Tables: folder, Target: "churn.left", FindSchema: Find}
		put(t, o, "customers.csv", customers)
		put(t, o, "orders.csv", orders)
		put(t, o, "churn.csv", churn)
		if schema != "" {
			o.Schema = filepath.Join(t.TempDir(), "schema.yaml")
			require.NoError(t, os.WriteFile(o.Schema, []byte(schema), 0o600))
		}
		_, loadErr := dataset.Load(t.Context(), o)
		for _, err := range []error{loadErr, Write(t.Context(), io.Discard, o)} {
			require.True(t, err == nil || fault.IsInput(err), err)
		}
	})
}
