package query

import "heddle/analysis"

// The def-use invariants, as the introduction of the STEM paper lists them.
var invariants = []keyword{
	{"local-remote", "a read that sees both its own thread's writes and another's", breaksLocalRemote},
	{"follower", "another thread's write came between two reads", perPair(func(p *analysis.Pair) bool { return p.Intervening })},
	{"definition-set", "a write that the read sees only in failing runs", breaksDefinitionSet},
}

// use is one read of one variable.
type use struct {
	variable, file string
	line           int
}

func useOf(p *analysis.Pair) use { return use{p.Variable, p.Read.File, p.Read.Line} }

func usesWhere(table []analysis.Pair, matches test) map[use]bool {
	uses := map[use]bool{}
	for i := range table {
		if matches(&table[i]) {
			uses[useOf(&table[i])] = true
		}
	}
	return uses
}

// breaksLocalRemote selects both sides, since the invariant does not say which is the wrong one.
func breaksLocalRemote(table []analysis.Pair) test {
	local := usesWhere(table, func(p *analysis.Pair) bool { return p.Local })
	remote := usesWhere(table, func(p *analysis.Pair) bool { return p.Remote })
	return func(p *analysis.Pair) bool {
		return p.Local && remote[useOf(p)] || p.Remote && local[useOf(p)]
	}
}

// breaksDefinitionSet leaves out a read that no passing run makes: it has no set to stray from.
func breaksDefinitionSet(table []analysis.Pair) test {
	passing := usesWhere(table, func(p *analysis.Pair) bool { return p.Passing })
	return func(p *analysis.Pair) bool { return p.Failing && !p.Passing && passing[useOf(p)] }
}
