package main

import (
	"slices"
	"strconv"
	"strings"
)

const (
	customers, products = 600, 40
	days, horizon       = 730, 90
)

var (
	regions    = []string{"north", "south", "east", "west"}
	tags       = []string{"garden", "kitchen", "gift", "outdoor", "office", "sale"}
	subjects   = []string{"the parcel", "my order", "the product", "the box", "delivery"}
	praise     = []string{"was quick", "was as described", "came early", "was good value", "was well packed"}
	complaints = []string{"was late", "came broken", "was the wrong size", "was damaged", "was too dear"}
)

// shop is a database. Each customer orders at a rate of their own until they leave, which most do after an order that
// they complain of. The table churn asks on six days which of the recent customers will order nothing in the next 90.
type shop struct{ *tables }

func newShop() *tables {
	s := shop{newTables()}
	s.add("customers", "customer_id", "region", "signup_date")
	s.add("products", "product_id", "price", "tags")
	s.add("orders", "order_id", "customer_id", "order_date", "shipped_date")
	s.add("order_items", "order_id", "product_id", "quantity")
	s.add("reviews", "order_id", "review_date", "text")
	s.add("churn", "customer_id", "date", "churned")
	for product := 1; product <= products; product++ {
		var own []string
		for _, tag := range s.Perm(len(tags))[:1+s.IntN(3)] {
			own = append(own, tags[tag])
		}
		s.add("products", product, strconv.Itoa(4+s.IntN(60))+".90", strings.Join(own, "|"))
	}
	for customer := 1; customer <= customers; customer++ {
		s.addCustomer(customer)
	}
	return s.tables
}

func (s shop) addCustomer(customer int) {
	signup, pause := s.IntN(days-horizon), 20+s.IntN(40)
	s.add("customers", customer, s.oneOf(regions), dateOf(signup))
	var ordered []int
	for day, stays := signup, true; stays && day <= days; day += 1 + s.IntN(2*pause) {
		ordered = append(ordered, day)
		stays = s.addOrder(customer, day)
	}
	ordersAfter := func(first int) bool {
		return slices.ContainsFunc(ordered, func(day int) bool { return day > first && day <= first+horizon })
	}
	for cutoff := days - 6*horizon; cutoff < days; cutoff += horizon {
		if ordersAfter(cutoff - horizon) {
			s.add("churn", customer, dateOf(cutoff), !ordersAfter(cutoff))
		}
	}
}

func (s shop) addOrder(customer, day int) (stays bool) {
	order := len(s.rows["orders"])
	s.add("orders", order, customer, dateOf(day), dateOf(day+1+s.IntN(3)))
	for _, product := range s.Perm(products)[:1+s.IntN(2)] {
		s.add("order_items", order, 1+product, 1+s.IntN(3))
	}
	verdicts, leaves := praise, 0.02
	if s.Float64() < 0.15 {
		verdicts, leaves = complaints, 0.8
	}
	if s.Float64() < 0.8 {
		s.add("reviews", order, dateOf(day+4), s.oneOf(subjects)+" "+s.oneOf(verdicts)+" and "+s.oneOf(verdicts))
	}
	return s.Float64() >= leaves
}
