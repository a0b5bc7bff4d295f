package patch

import "slices"

// Sift tries some items together, and returns those that must go for the others to pass, each with its complaint.
func Sift[T comparable](items []T, try func([]T) (complaint string, err error)) (map[T]string, error) {
	if len(items) == 0 {
		return nil, nil
	}
	complaint, err := try(items)
	if err != nil || complaint == "" {
		return nil, err
	}
	return bisect(items, complaint, try)
}

// bisect returns the items that must go for the others to pass together, each with its complaint.
// try passes the empty set, and has the given complaint about all the items.
//
// After a fault it takes steps that double until one fails, and then halves that step. So a fault costs
// about twice the logarithm of its distance from the last one, and a neighbour costs one try.
func bisect[T comparable](items []T, complaint string, try func([]T) (string, error)) (map[T]string, error) {
	faults := map[T]string{}
	var passed []T
	// failing is how many of the next items are known to fail on top of those that passed, or 0.
	for failing, step := len(items), 1; len(items) > 0; {
		if failing == 1 {
			faults[items[0]], items, failing, step = complaint, items[1:], 0, 1
			continue
		}
		n := failing / 2
		if failing == 0 {
			n, step = min(step, len(items)), 2*step
		}
		switch said, err := try(slices.Concat(passed, items[:n])); {
		case err != nil:
			return nil, err
		case said != "":
			complaint, failing = said, n
		default:
			passed, items, failing = append(passed, items[:n]...), items[n:], max(0, failing-n)
		}
	}
	return faults, nil
}
