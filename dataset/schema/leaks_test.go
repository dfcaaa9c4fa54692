package schema

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
)

func TestACopyOfTheLabelInItsOwnDetailsIsLeftOut(t *testing.T) {
	for _, tables := range []sketch{
		`orders 300 id=# ordered_at=@ fraud=label
		 items 600 order_id=>orders fraud=code price`,
		`orders 300 id=# ordered_at=@ total
		 checks 300 order_id=1>orders fraud=label
		 items 600 order_id=>orders fraud=code price`,
		`users 100 id=# fraud=label
		 items 600 user_id=>users date=@ fraud=code price`,
	} {
		db, _ := mustRead(t, tables.write(t))
		require.Equal(t, []string{"price"}, featureNames(db, "items"), tables)
	}
	db, _ := mustRead(t, (shop + "\nvisits 300 customer_id=>customers date=@ left=code").write(t))
	require.Equal(t, []string{"left"}, featureNames(db, "visits"), "earlier events are the past")
}

func TestRowsThatMayFollowTheirParentDoNotSilentlyTakeItsTime(t *testing.T) {
	const warning = "count as known once the rows that they name are"
	_, notes := mustRead(t, (shop + "\norder_items 400 order_id=>orders quantity=count").write(t))
	require.NotContains(t, notes, warning)

	o := (shop + "\nrefunds 100 order_id=>orders amount").write(t)
	_, notes = mustRead(t, o)
	require.Contains(t, notes, `"refunds" have no time, and `+warning)
	_, notes = mustRead(t, withSchema(t, o, "refunds: {foreign_keys: {order_id: orders}, time_from: order_id}"))
	require.NotContains(t, notes, warning)

	o = (shop + "\nrefunds 100 order_id=>orders approved_at=@ completed_at=later").write(t)
	requireRefusal(t, o, `time may be any of "approved_at", "completed_at"`)
}

func TestAKeyToTheLatestRowIsLeftOut(t *testing.T) {
	const rest = `
		orders 300 id=# user_id=>users ordered_at=@ total
		churn 200 user_id=>users date=@ left=label`
	for _, users := range []sketch{"users 100 id=# last_order_id=>orders", "users 100 id=# created_at=past last_order_id=>orders"} {
		o := (users + rest).write(t)
		db, notes := mustRead(t, o)
		require.Contains(t, notes, "left out: it names the latest row of orders")
		require.NotContains(t, rolesOf(db.Encoding.Database), "users.last_order_id>orders")
		require.Empty(t, featureNames(db, "users"))

		db, _ = mustRead(t, withSchema(t, o, "users: {keep: last_order_id}"))
		require.Contains(t, rolesOf(db.Encoding.Database), "users.last_order_id>orders")
	}
	db, _ := mustRead(t, sketch("users 100 id=#\ncalls 300 date=later last_order_id=1>orders"+rest).write(t))
	require.Contains(t, rolesOf(db.Encoding.Database), "calls.last_order_id>orders", "it names an earlier row")
}

func TestAKeyToACalendarDatesItsRow(t *testing.T) {
	db, _ := mustRead(t, sketch(`
		dim_date 200 date_key=# full_date=@
		dim_customer 100 customer_key=# age=count
		fact_sales 300 sale_id=# date_key=>dim_date ship_date_key=>dim_date customer_key=>dim_customer amount
		fact_returns 100 sale_id=>fact_sales date_key=>dim_date
		churn 200 customer_key=>dim_customer date_key=>dim_date left=label`).write(t))
	for _, name := range []string{"fact_sales", "churn"} {
		_, encoding := tableOf(db, name)
		require.Equal(t, []string{"date_key"}, encoding.TimeFrom, name)
	}
}

func TestPredictionWarnsIfTheTargetsEarlierRowsAreGone(t *testing.T) {
	const warning = "sums up earlier rows of churn"
	o := shop.write(t)
	g, err := dataset.Load(t.Context(), o)
	require.NoError(t, err)
	put(t, o, "today.csv", "customer_id,date\n7,2024-05-01 12:00:00\n9,2024-05-01 12:00:00\n")
	for target, warns := range map[string]bool{"churn.left": false, "today.left": true} {
		var notes strings.Builder
		_, err := dataset.Load(t.Context(), dataset.Options{Tables: o.Tables, Target: target, Encoding: g.Encoding, Predicting: true, Notes: &notes})
		require.NoError(t, err)
		require.Equal(t, warns, strings.Contains(notes.String(), warning), target)
	}
}

func TestEarlierRoundsOfQuestionsAreNoInput(t *testing.T) {
	o := dataset.Options{Tables: "../../examples/shop", Target: "churn.churned", FindSchema: Find}
	g, err := dataset.Load(t.Context(), o)
	require.NoError(t, err)
	plan := g.Encoding.Database.Graph
	require.NotEmpty(t, plan.Histories)
	for _, h := range plan.Histories {
		require.NotEqual(t, plan.Types[0], h.Table)
	}

	o.LabelDelay = "30d"
	g, err = dataset.Load(t.Context(), o)
	require.NoError(t, err)
	require.Greater(t, len(g.Encoding.Database.Graph.Histories), len(plan.Histories), "their labels are worth reading")
}
