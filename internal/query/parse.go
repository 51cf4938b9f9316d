package query

// The bounds of a query, which may come from anyone.
const (
	MaxLength  = 1000 // characters
	maxNesting = 32
	maxTerms   = 64
)

// Parse reads a query. An empty one matches every pair. The error is an *Error.
//
//	query  = [ either ]
//	either = both { "or" both }
//	both   = unary { [ "and" ] unary }
//	unary  = "not" unary | "(" either ")" | term
func Parse(text string) (*Query, error) {
	characters := []rune(text)
	root, err := parse(characters)
	if err != nil {
		err.Query = string(characters[:min(len(characters), MaxLength+1)])
		return nil, err
	}
	return &Query{root: root}, nil
}

func parse(text []rune) (condition, *Error) {
	if len(text) > MaxLength {
		return nil, errorAt(MaxLength, MaxLength+1, "a query can have at most %d characters", MaxLength)
	}
	p := parser{tokens: scan(text)}
	if p.peek().kind == tokenEnd {
		return allOf(nil), nil
	}
	root, err := p.either(0)
	if err != nil {
		return nil, err
	}
	if rest := p.peek(); rest.kind != tokenEnd {
		return nil, errorAt(rest.start, rest.end, "this ) closes nothing")
	}
	return root, nil
}

type parser struct {
	tokens []token
	terms  int
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) accept(kind tokenKind) bool {
	if p.peek().kind != kind {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *parser) either(depth int) (condition, *Error) {
	var operands []condition
	for {
		operand, err := p.both(depth)
		if err != nil {
			return nil, err
		}
		operands = append(operands, operand)
		if !p.accept(tokenOr) {
			return anyOf(operands), nil
		}
	}
}

func (p *parser) both(depth int) (condition, *Error) {
	var operands []condition
	for {
		operand, err := p.unary(depth)
		if err != nil {
			return nil, err
		}
		operands = append(operands, operand)
		if next := p.peek().kind; next == tokenEnd || next == tokenClose || next == tokenOr {
			return allOf(operands), nil
		}
		p.accept(tokenAnd)
	}
}

func (p *parser) unary(depth int) (condition, *Error) {
	first := p.peek()
	switch {
	case depth > maxNesting:
		return nil, errorAt(first.start, first.end, "a query can nest at most %d deep", maxNesting)
	case p.accept(tokenNot):
		operand, err := p.unary(depth + 1)
		return not(operand), err
	case p.accept(tokenOpen):
		inner, err := p.either(depth + 1)
		if err == nil && !p.accept(tokenClose) {
			err = errorAt(first.start, first.end, "this ( is never closed")
		}
		return inner, err
	case p.accept(tokenTerm):
		if p.terms++; p.terms > maxTerms {
			return nil, errorAt(first.start, first.end, "a query can have at most %d terms", maxTerms)
		}
		return parseTerm(first)
	}
	return nil, errorAt(first.start, first.end, "expected a variable's name, or a filter such as read:12")
}
