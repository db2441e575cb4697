package filter

import "slices"

// Required returns the comparisons of a field that every row has to pass, whatever else text says.
// It returns none for a filter that does not parse.
func (f Fields) Required(field, text string) []Comparison {
	p := parser[[]Comparison]{
		fields: map[string]func(Comparison) ([]Comparison, error){},
		not:    func([]Comparison) []Comparison { return nil },
		and:    func(terms [][]Comparison) []Comparison { return slices.Concat(terms...) },
		or: func(terms [][]Comparison) []Comparison {
			if len(terms) > 1 {
				return nil
			}
			return terms[0]
		},
	}
	for name := range f {
		p.fields[name] = func(Comparison) ([]Comparison, error) { return nil, nil }
	}
	p.fields[field] = func(c Comparison) ([]Comparison, error) { return []Comparison{c}, nil }
	required, err := p.parse(text, nil)
	if err != nil {
		return nil
	}
	return required
}
