package reader

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const (
	// ruleReach is how far apart, in points, two rules may be that are drawn as one, or that meet.
	ruleReach = 3.5
	// mostRules keeps a drawing from being searched for tables.
	mostRules = 400
)

// grid is rules that cross each other. Where they enclose a table's cells, they say
// exactly which words share one, and which cells are merged.
type grid struct {
	// across are the horizontal rules and down the vertical ones.
	across, down []box
	// xs are the edges of the columns from the left, and ys those of the rows from the top.
	xs, ys []float64
}

type gridPlace struct{ row, column int }

// withGrids puts a table in the place of the words within each grid that is one.
func withGrids(lines []pdfLine, rules []box) []pdfLine {
	for _, each := range gridsOf(rules) {
		found := each.table(lines)
		if found == nil {
			continue
		}
		var left []pdfLine
		for _, line := range lines {
			outside := slices.DeleteFunc(slices.Clone(line.words), each.holds)
			if len(outside) < len(line.words) && found != nil {
				left, found = append(left, pdfLine{box: found.box, table: found}), nil
			}
			if len(outside) == len(line.words) {
				left = append(left, line)
			} else if len(outside) > 0 {
				left = append(left, pdfLine{text: pdfCell{words: outside}.text(), box: line.box, words: outside})
			}
		}
		lines = left
	}
	return lines
}

func gridsOf(rules []box) []grid {
	var across, down []box
	for _, rule := range rules {
		if rule.width() > rule.height() {
			across = append(across, rule)
		} else {
			down = append(down, rule.transposed())
		}
	}
	across, down = joinRules(across), joinRules(down)
	if len(across) > mostRules || len(down) > mostRules {
		return nil
	}
	var grids []grid
	for _, rule := range down {
		grids = append(grids, grid{down: []box{rule.transposed()}})
	}
	for _, rule := range across {
		joined := grid{across: []box{rule}}
		grids = slices.DeleteFunc(grids, func(other grid) bool {
			meets := slices.ContainsFunc(other.down, rule.meets)
			if meets {
				joined.across, joined.down = append(joined.across, other.across...), append(joined.down, other.down...)
			}
			return meets
		})
		if joined.down != nil {
			grids = append(grids, joined)
		}
	}
	return slices.DeleteFunc(grids, func(each grid) bool { return each.across == nil })
}

// joinRules makes one horizontal rule of those that are drawn cell by cell.
func joinRules(pieces []box) []box {
	slices.SortFunc(pieces, func(a, b box) int { return cmp.Compare(a.middle(), b.middle()) })
	var rules []box
	for len(pieces) > 0 {
		level, count := pieces[0].middle(), 1
		for count < len(pieces) && pieces[count].middle()-level < ruleReach {
			count++
		}
		slices.SortFunc(pieces[:count], func(a, b box) int { return cmp.Compare(a.left, b.left) })
		for index, piece := range pieces[:count] {
			if last := len(rules) - 1; index > 0 && piece.left < rules[last].right+ruleReach {
				rules[last].right = max(rules[last].right, piece.right)
			} else {
				rules = append(rules, box{piece.left, piece.right, level, level})
			}
		}
		pieces = pieces[count:]
	}
	return slices.DeleteFunc(rules, func(rule box) bool { return rule.width() < 2*ruleReach })
}

// findEdges counts the ends of the rules too, for a table without a frame.
func (g *grid) findEdges() {
	whole := g.across[0]
	for _, rule := range g.across {
		whole, g.ys = whole.union(rule), append(g.ys, rule.top)
	}
	for _, rule := range g.down {
		whole, g.xs = whole.union(rule), append(g.xs, rule.left)
	}
	distinct := func(edges []float64) []float64 {
		slices.Sort(edges)
		return slices.CompactFunc(edges, func(a, b float64) bool { return math.Abs(a-b) < ruleReach })
	}
	g.xs, g.ys = distinct(append(g.xs, whole.left, whole.right)), distinct(append(g.ys, whole.bottom, whole.top))
	slices.Reverse(g.ys)
}

func (g *grid) holds(word pdfWord) bool {
	return word.centre() > g.xs[0] && word.centre() < g.xs[len(g.xs)-1] && word.middle() < g.ys[0] && word.middle() > g.ys[len(g.ys)-1]
}

// owners gives for each place the top left one of its cell, which is another where rules are left out.
func (g *grid) owners() [][]gridPlace {
	isRuled := func(rules []box, x, y float64) bool { return slices.ContainsFunc(rules, box{x, x, y, y}.meets) }
	owners := make([][]gridPlace, len(g.ys)-1)
	for row := range owners {
		for column := range len(g.xs) - 1 {
			owner := gridPlace{row, column}
			if column > 0 && !isRuled(g.down, g.xs[column], (g.ys[row]+g.ys[row+1])/2) {
				owner = owners[row][column-1]
			} else if row > 0 && !isRuled(g.across, (g.xs[column]+g.xs[column+1])/2, g.ys[row]) {
				owner = owners[row-1][column]
			}
			owners[row] = append(owners[row], owner)
		}
	}
	return owners
}

// table is nil for a grid that is a drawing or a frame, or that leaves some rows or columns unruled.
func (g *grid) table(lines []pdfLine) *pdfTable {
	if g.findEdges(); len(g.xs) < 3 || len(g.ys) < 3 {
		return nil
	}
	owners := g.owners()
	cells := map[gridPlace][]pdfWord{}
	for _, line := range lines {
		for _, word := range line.words {
			if g.holds(word) {
				row := slices.IndexFunc(g.ys, func(y float64) bool { return y <= word.middle() }) - 1
				column := slices.IndexFunc(g.xs, func(x float64) bool { return x >= word.centre() }) - 1
				cells[owners[row][column]] = append(cells[owners[row][column]], word)
			}
		}
	}
	if !isFullyRuled(cells, len(owners)) {
		return nil
	}
	found := &pdfTable{box: box{g.xs[0], g.xs[len(g.xs)-1], g.ys[len(g.ys)-1], g.ys[0]}}
	for column := range len(g.xs) - 1 {
		found.columns = append(found.columns, box{left: g.xs[column], right: g.xs[column+1]})
	}
	for row, places := range owners {
		texts, hasOwn := make([]string, len(places)), false
		for column, owner := range places {
			if owner.column == column {
				texts[column] = pdfCell{words: cells[owner]}.text()
				hasOwn = hasOwn || owner.row == row && strings.TrimSpace(texts[column]) != ""
			}
		}
		if hasOwn {
			found.rows = append(found.rows, texts)
		}
	}
	if len(found.rows) < 2 || len(cells) <= len(found.rows) {
		return nil
	}
	return found
}

// isFullyRuled is false where a cell holds what is several cells to the eye.
func isFullyRuled(cells map[gridPlace][]pdfWord, rows int) bool {
	const fewRows, mostWords = 3, 60
	stacked, wide := 0, map[int]bool{}
	// By row: the cells, and those of them whose lines may be rows of their own.
	filled, divided := make([]int, rows), make([]int, rows)
	for place, words := range cells {
		if rows <= fewRows && len(words) > mostWords {
			return false
		}
		lines := linesOf(words)
		if isStacked(lines) {
			stacked++
		}
		filled[place.row]++
		if len(lines) > 1 && (rows <= fewRows && place.row > 0 || lines[0].bottom-lines[1].top > lines[0].height()/2) {
			divided[place.row]++
		}
		for _, line := range lines {
			if runs := cellsOf([]pdfLine{line}); len(runs) > 1 && isFigure(runs[len(runs)-1].text()) {
				wide[place.row] = true
			}
		}
	}
	for row, count := range divided {
		if count > 1 && count == filled[row] {
			return false
		}
	}
	return stacked*10 < len(cells) && len(wide)*4 <= rows
}
