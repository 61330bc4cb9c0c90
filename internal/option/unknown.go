package option

import "strings"

// UnknownError reports an option that the table lacks.
type UnknownError struct {
	Name string
	// Nearest is the declared name that was most likely meant, if one is close.
	Nearest string
}

func (e *UnknownError) Error() string {
	if e.Nearest == "" {
		return "unknown option " + e.Name
	}
	return "unknown option " + e.Name + "; did you mean " + e.Nearest + "?"
}

func (t Table) nearest(unknown string) string {
	const longestName = 64
	if len(unknown) > longestName {
		return ""
	}
	best, bestDistance := "", len(unknown)/3+2
	for i := range t {
		for _, name := range append([]string{t[i].Name}, t[i].Aliases...) {
			if distance := editDistance(strings.ToLower(unknown), name); distance < bestDistance {
				best, bestDistance = name, distance
			}
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
