package reader

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Most producers write a page in reading order, and sorting it by position would
// shuffle columns of prose together. But some write a table column by column, or
// a form's labels before its values. This file finds those and rejoins their rows.

const (
	// leastProseBytes is the shortest full line of a narrow newspaper column.
	leastProseBytes = 28
	// leastTableRows keeps lines that are level by chance from being joined.
	leastTableRows = 3
	leapLines      = 4
)

// pdfLine is a line as PDFium gives it.
type pdfLine struct {
	text string
	// box is zero unless the line is horizontal.
	box
	words []pdfWord
	// table is set, in place of the words, for one that has been found by its rules.
	table *pdfTable
}

type pdfWord struct {
	text string
	box
}

// rejoinRows returns the lines, in order but for the rows that it rejoins.
func rejoinRows(lines []pdfLine) []pdfLine {
	joined := slices.Clone(lines)
	rows := levelGroups(lines, tabularLines(lines))
	// The rows, from the top down, take the places where each was first met.
	places := make([]int, len(rows))
	for number, row := range rows {
		places[number] = slices.Min(row)
		for _, index := range row {
			joined[index] = pdfLine{}
		}
	}
	slices.Sort(places)
	for number, row := range rows {
		line := lines[row[0]]
		for _, index := range row[1:] {
			line.text += " " + lines[index].text
			line.words = slices.Concat(line.words, lines[index].words)
		}
		joined[places[number]] = line
	}
	return slices.DeleteFunc(joined, func(line pdfLine) bool { return line.text == "" && line.table == nil })
}

// tabularLines lists the lines of those stacks that mostly stand beside a value or a label.
func tabularLines(lines []pdfLine) []int {
	stacks := looseStacks(lines)
	inRow := make([]bool, len(lines))
	for _, row := range levelGroups(lines, slices.Concat(stacks...)) {
		if readsAcross(lines, row) {
			for _, index := range row {
				inRow[index] = true
			}
		}
	}
	var tabular, sparse []int
	for _, stack := range stacks {
		count := 0
		for _, index := range stack {
			if inRow[index] {
				count++
			}
		}
		if count >= leastTableRows && count*2 >= len(stack) {
			tabular = append(tabular, stack...)
		} else if count == len(stack) {
			sparse = append(sparse, stack...)
		}
	}
	if tabular == nil {
		return nil
	}
	// A column that is nearly empty belongs to the table beside it.
	return append(tabular, sparse...)
}

// looseStacks splits the lines that are not prose into runs, each of which
// ends where the writing leaps up the page to start another column.
func looseStacks(lines []pdfLine) [][]int {
	var stacks [][]int
	for index, line := range lines {
		if line.height() <= 0 || line.table != nil || isProse(lines, index) {
			continue
		}
		last := len(stacks) - 1
		follows := last >= 0 && stacks[last][len(stacks[last])-1] == index-1
		if follows && line.middle()-lines[index-1].middle() < leapLines*line.height() {
			stacks[last] = append(stacks[last], index)
		} else {
			stacks = append(stacks, []int{index})
		}
	}
	return stacks
}

// isProse holds for a long line without gaps that is about as wide as the one before or after it.
func isProse(lines []pdfLine, index int) bool {
	full := func(line pdfLine) bool {
		return len(line.text) >= leastProseBytes && line.width() < 0.6*line.height()*float64(len(line.text))
	}
	line := lines[index]
	for _, other := range []int{index - 1, index + 1} {
		if other >= 0 && other < len(lines) && full(line) && full(lines[other]) && math.Abs(lines[other].width()-line.width()) < 0.15*line.width() {
			return true
		}
	}
	return false
}

// levelGroups sorts the chosen lines into rows, from the top down and from left to right.
func levelGroups(lines []pdfLine, chosen []int) [][]int {
	slices.SortStableFunc(chosen, func(a, b int) int { return cmp.Compare(lines[b].middle(), lines[a].middle()) })
	var rows [][]int
	for _, index := range chosen {
		if last := len(rows) - 1; last >= 0 && lines[index].levelWith(lines[rows[last][0]].box) {
			rows[last] = append(rows[last], index)
		} else {
			rows = append(rows, []int{index})
		}
	}
	for _, row := range rows {
		slices.SortStableFunc(row, func(a, b int) int { return cmp.Compare(lines[a].left, lines[b].left) })
	}
	return rows
}

// readsAcross tells a table's row from lines that are only side by side, such
// as two addresses: it has a lone figure, or a label followed by something else.
func readsAcross(lines []pdfLine, row []int) bool {
	if len(row) < 2 {
		return false
	}
	if strings.HasSuffix(lines[row[0]].text, ":") && !strings.HasSuffix(lines[row[1]].text, ":") {
		return true
	}
	return slices.ContainsFunc(row, func(index int) bool { return isFigure(lines[index].text) })
}

func isFigure(text string) bool {
	digits := 0
	for _, character := range text {
		if unicode.IsDigit(character) {
			digits++
		}
	}
	return digits > 0 && strings.Count(text, " ") <= 1 && digits*5 >= utf8.RuneCountInString(text)*2
}
