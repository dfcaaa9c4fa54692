package main

import (
	"fmt"
	"math"
)

var segments = []string{"student", "family", "trader", "retired"}

const accounts, payments, offers = 1200, 6000, 160

// bank is a graph. A customer's age hints at their segment, and half of their payments stay within it. Savings follow
// age and segment. A few accounts receive fraud, each for some weeks. Each segment buys mostly its own offers.
type bank struct{ *tables }

func newBank() *tables {
	b := bank{newTables()}
	b.add("customers", "id", "age", "region", "segment", "savings")
	b.add("payments", "payer", "payee", "amount", "paid_at", "fraud")
	b.add("purchases", "customer_id", "product_id")
	segmentOf, members := make([]int, accounts), make([][]int, len(segments))
	for customer := range accounts {
		segment := b.IntN(len(segments))
		segmentOf[customer], members[segment] = segment, append(members[segment], customer)
		b.addCustomer(customer, segment)
	}
	for payment := range payments {
		payer := b.IntN(accounts)
		b.addPayment(payment*365/payments, payer, members[segmentOf[payer]])
	}
	return b.tables
}

func account(customer int) string { return fmt.Sprint("c", customer+1) }

func (b bank) addCustomer(customer, segment int) {
	age := 18 + 11*segment + b.IntN(30)
	savings := 150*age + []int{0, 2000, 6000, 4000}[segment] + b.IntN(9000)
	b.add("customers", account(customer), age, b.oneOf(regions), segments[segment], savings)
	const each = offers / 4
	for range 4 + b.IntN(5) {
		offer := segment*each + min(b.IntN(each), b.IntN(each))
		if b.Float64() < 0.15 {
			offer = b.IntN(offers)
		}
		b.add("purchases", account(customer), fmt.Sprint("p", offer+1))
	}
}

func (b bank) addPayment(day, payer int, alike []int) {
	payee, amount := alike[b.IntN(len(alike))], math.Exp(3.5+b.NormFloat64())
	if b.Float64() < 0.68 {
		payee = b.IntN(accounts)
	}
	fraud := b.Float64() < 0.06
	if fraud {
		payee, amount = (day/14+b.IntN(4))*37%accounts, 2*amount
	}
	if payee != payer {
		b.add("payments", account(payer), account(payee), fmt.Sprintf("%.2f", amount), dateOf(day), fraud)
	}
}
