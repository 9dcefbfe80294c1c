package reader

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A PDF has no tables, only words in places. Lines are gathered into bands, which
// are the candidates for rows, and a band's words into cells, where wide gaps part them.

const (
	// cellGap, in heights of a line, is wider than the space of any font.
	cellGap = 0.65
	// tallestRow is in heights of a line. A greater leap up the page starts a column of prose.
	tallestRow = 12
	// alignment is how far apart, in points, two edges may be that were set flush.
	alignment = 2
)

// listMark is a bullet, or the number of an item, a heading or a note.
var listMark = regexp.MustCompile(`^([^\pL\pN]|[o□]|\(?(\d{1,2}|[a-zA-Z가-하]|[ivxIVX]+)[.)]|\d+(\.\d)+\.|\[\d+\]|\p{No})$`)

// pdfCell is words that stand together, in the order of writing.
type pdfCell struct {
	box
	words []pdfWord
}

func (c pdfCell) text() string {
	texts := make([]string, len(c.words))
	for index, word := range c.words {
		texts[index] = word.text
	}
	return strings.Join(texts, " ")
}

// band is lines that follow each other and share a strip across the page.
type band struct {
	box
	lines []pdfLine
	// cells are from left to right.
	cells      []pdfCell
	lineHeight float64
	// table is set, in place of the lines, for one that has been found by its rules.
	table *pdfTable
}

// bandsOf joins a line to those before it where the writing goes back up, as it does after a cell of several lines.
func bandsOf(lines []pdfLine) []band {
	var bands []band
	for _, line := range lines {
		if line.table != nil {
			bands = append(bands, band{box: line.box, table: line.table})
			continue
		}
		next := band{box: line.words[0].box, lines: []pdfLine{line}, lineHeight: line.words[0].height()}
		for _, word := range line.words {
			if word.height() > 0 {
				next.box = next.union(word.box)
			}
		}
		first := len(bands)
		for first > 0 && len(bands)-first <= tallestRow && next.reachesInto(bands[first-1]) {
			first--
		}
		if first < len(bands) && next.top-bands[len(bands)-1].bottom < tallestRow*next.lineHeight && len(bands)-first <= tallestRow {
			for _, above := range slices.Backward(bands[first:]) {
				next.box, next.lines = next.union(above.box), slices.Concat(above.lines, next.lines)
			}
			bands = bands[:first]
		}
		bands = append(bands, next)
	}
	for index := range bands {
		bands[index].cells = cellsOf(bands[index].lines)
	}
	return bands
}

// reachesInto allows for lines that are set so close that they overlap.
func (b band) reachesInto(above band) bool {
	return above.table == nil && b.top > above.bottom+0.35*b.lineHeight && b.bottom < above.top+tallestRow*b.lineHeight
}

func cellsOf(lines []pdfLine) []pdfCell {
	var runs []pdfCell
	for _, line := range lines {
		for index, word := range line.words {
			last := len(runs) - 1
			if index > 0 && continues(runs[last], word) {
				runs[last].words = append(runs[last].words, word)
				if word.height() > 0 {
					runs[last].box = runs[last].union(word.box)
				}
			} else {
				runs = append(runs, pdfCell{word.box, []pdfWord{word}})
			}
		}
	}
	// Runs that are above each other are the lines of one cell.
	var cells []pdfCell
	for _, run := range slices.SortedStableFunc(slices.Values(runs), func(a, b pdfCell) int { return cmp.Compare(a.left, b.left) }) {
		if last := len(cells) - 1; last >= 0 && cells[last].gapTo(run.box) < 0 {
			cells[last].box = cells[last].union(run.box)
		} else {
			cells = append(cells, pdfCell{box: run.box})
		}
	}
	for _, run := range runs {
		index, isFirst := slices.BinarySearchFunc(cells, run.left, func(cell pdfCell, left float64) int { return cmp.Compare(cell.left, left) })
		if !isFirst {
			index = max(index-1, 0)
		}
		cells[index].words = append(cells[index].words, run.words...)
	}
	return slices.DeleteFunc(cells, func(cell pdfCell) bool { return cell.words == nil })
}

// linesOf sorts words into lines, from the top down.
func linesOf(words []pdfWord) []pdfLine {
	var lines []pdfLine
	for _, word := range words {
		index := slices.IndexFunc(lines, func(line pdfLine) bool { return line.sharesLineWith(word.box) })
		if index < 0 {
			index, lines = len(lines), append(lines, pdfLine{box: word.box})
		}
		lines[index].words = append(lines[index].words, word)
	}
	slices.SortStableFunc(lines, func(a, b pdfLine) int { return cmp.Compare(b.middle(), a.middle()) })
	return lines
}

// isStacked holds for figures above each other, which are those of several rows.
func isStacked(lines []pdfLine) bool {
	return len(lines) > 1 && !slices.ContainsFunc(lines, func(line pdfLine) bool { return !isFigure(pdfCell{words: line.words}.text()) })
}

// unstacked splits a band that a cell merged downwards has made of several rows.
func (b band) unstacked() []band {
	if !slices.ContainsFunc(b.cells, func(cell pdfCell) bool { return isStacked(linesOf(cell.words)) }) {
		return []band{b}
	}
	var words []pdfWord
	for _, cell := range b.cells {
		words = append(words, cell.words...)
	}
	var bands []band
	for _, line := range linesOf(words) {
		bands = append(bands, bandsOf([]pdfLine{line})...)
	}
	return bands
}

// continues holds for a word that is no further than a space from a run, or is the amount after a currency's sign.
func continues(run pdfCell, word pdfWord) bool {
	previous := run.words[len(run.words)-1]
	if word.height() <= 0 || previous.height() <= 0 || len(run.words) == 1 && slices.Contains([]string{"$", "£", "€", "¥", "₩"}, previous.text) && isFigure(word.text) {
		return true
	}
	gap := run.gapTo(word.box)
	if isFigure(previous.text) && isFigure(word.text) {
		gap *= 1.4 // columns of figures are set closer
	}
	return previous.sharesLineWith(word.box) && gap < cellGap*max(word.height(), previous.height())
}

func (b band) hasFigure() bool {
	return slices.ContainsFunc(b.cells, func(cell pdfCell) bool { return isFigure(cell.text()) })
}

// isRow holds for a band with several cells, unless it is an item of a list or columns of prose.
func (b band) isRow() bool {
	const mostWords = 80
	if slices.ContainsFunc(b.cells, func(cell pdfCell) bool { return len(cell.words) > mostWords }) {
		return false
	}
	return len(b.cells) > 2 || len(b.cells) == 2 && !listMark.MatchString(b.cells[0].text())
}
