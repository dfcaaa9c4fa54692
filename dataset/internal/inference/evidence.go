package inference

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/tables"
)

// evidence is how much a column's name speaks for its being a key to some table.
type evidence int

const (
	noEvidence  evidence = iota
	namesRole            // as source or winner_id does, which could be a row of any table
	namesKin             // as author_id does for users, and parent_id for its own table
	endsInTable          // as OwnerUserId does
	namesTable           // as user_id does, or the name of the table's key
)

var (
	// selfWords name a row of the same table, unless a noun follows.
	selfWords = vocabularyOf("parent reply previous prev next original root thread duplicate ancestor predecessor successor")
	// superiorWords name one too, in a table of people.
	superiorWords = vocabularyOf("manager mgr report supervisor boss mentor referrer referred referral sponsor spouse mother father")

	// anyoneNouns name tables whose rows may play any part, and doer matches the words for one: donor, referee, applicant.
	anyoneNouns = vocabularyOf("user person member profile account")
	doer        = regexp.MustCompile(`^\pL{3,}(er|or|ee|ist|ant|ian)$`)

	// kin lists the roles that the rows of some tables play.
	kin = []struct{ roles, nouns vocabulary }{
		{
			vocabularyOf(`manager mgr supervisor boss rep representative agent salesperson salesman clerk cashier technician approver
				assignee assigned employee emp staff by`),
			vocabularyOf("employee emp staff worker agent"),
		},
		{
			vocabularyOf(`client customer cust buyer purchaser shopper payer payee sender receiver recipient sold bill ship user member
				subscriber guest holder owner`),
			vocabularyOf("customer client account subscriber"),
		},
		{
			vocabularyOf(`author owner creator editor writer poster reviewer rater commenter reporter assignee assigned approver manager
				sender receiver recipient buyer seller payer payee follower followee followed friend host guest member customer
				user actor by`),
			anyoneNouns,
		},
		{vocabularyOf("ship shipping bill billing deliver delivery"), vocabularyOf("address location")},
		{vocabularyOf("item product article sku good"), vocabularyOf("item product article good")},
		{vocabularyOf("movie film item title"), vocabularyOf("movie film")},
		{vocabularyOf("question answer"), vocabularyOf("post")},
		{vocabularyOf("vendor supplier seller merchant"), vocabularyOf("vendor supplier seller merchant")},
		{vocabularyOf("dept"), vocabularyOf("department")},
		{vocabularyOf("acct"), vocabularyOf("account")},
		{vocabularyOf("txn tx trans"), vocabularyOf("transaction")},
	}
)

// evidenceFor weighs the name of c as that of a key to t, by a column that may be nil.
func (p *Proposal) evidenceFor(c *column, t *draft, key *column) evidence {
	if len(c.stem) == 0 || len(t.noun) == 0 && key == nil {
		return noEvidence
	}
	nouns := []string{root(t.noun...)}
	if t.key != nil && len(t.key.stem) > 0 {
		nouns = append(nouns, root(t.key.stem...))
	}
	// Without its roles, a name may be a table's: user_from.
	plain := slices.DeleteFunc(slices.Clone(c.stem), isRole)
	switch {
	case t == c.table && c.mark == unmarked && slices.Contains(nouns, root(c.stem...)): // ratings.rating
		return noEvidence
	case slices.Contains(nouns, root(c.stem...)), key != nil && c.sameName(key) && len(key.stem) > 0:
		return namesTable
	case len(plain) > 0 && slices.Contains(nouns, root(plain...)), endsIn(c.stem, nouns),
		key != nil && len(key.stem) > 0 && len(c.words) > len(key.words) && slices.Equal(c.words[len(c.words)-len(key.words):], key.words):
		return endsInTable
	case p.isKin(c, t):
		return namesKin
	case len(plain) == 0, len(c.stem) > 1 && linkWords.has(last(c.stem)):
		return namesRole
	}
	return noEvidence
}

func isRole(word string) bool { return tables.IsRoleWord(word) || linkWords.has(word) }

// endsIn reports whether a stem's last words are one of some nouns. Written as one word, it may end in any long one.
func endsIn(stem, nouns []string) bool {
	const long = 4
	for _, noun := range nouns {
		for first := 1; first < len(stem); first++ {
			if root(stem[first:]...) == noun {
				return true
			}
		}
		if len(stem) == 1 && len(noun) >= long && strings.HasSuffix(root(stem...), noun) {
			return true
		}
	}
	return false
}

func (p *Proposal) isKin(c *column, t *draft) bool {
	// The last word says what a row is, but in ship_to and reports_to the one before it.
	word := last(c.stem)
	if len(c.stem) > 1 && linkWords.has(word) && word != "by" {
		word = c.stem[len(c.stem)-2]
	}
	superior := superiorWords.has(word) || word == "by" && superiorWords.hasAny(c.stem)
	if own := c.table; own.key != nil && (selfWords.has(word) || superior && own.holdsPeople()) {
		return t == own
	}
	if abbreviates(c.stem, t.noun) || last(c.stem) == "via" && abbreviates([]string{word}, t.noun) { // ShipVia and shippers
		return t != c.table
	}
	if len(t.noun) > 1 && root(last(t.noun)) == root(c.stem...) {
		return c.mark == likeKey && t != c.table && !categoryNouns.has(word) // user_id and auth_user
	}
	if c.mark == likeKey && t != c.table && anyoneNouns.has(last(t.noun)) && doer.MatchString(word) && !eventNouns.has(word) {
		return true
	}
	return last(c.stem) != "via" && (t != c.table || word == "by") && slices.ContainsFunc(kin, func(k struct{ roles, nouns vocabulary }) bool {
		return k.roles.has(word) && k.nouns.has(last(t.noun))
	})
}

var peopleNouns = vocabularyOf("staff worker agent subscriber profile driver seller supplier teacher doctor")

func (t *draft) holdsPeople() bool {
	return tables.IsPersonWord(last(t.noun)) || peopleNouns.has(last(t.noun))
}
