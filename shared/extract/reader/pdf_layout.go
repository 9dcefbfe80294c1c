package reader

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// textLayout says where a page's characters are. They are counted as PDFium
// counts them, in units of UTF-16.
type textLayout struct {
	engine   pdfium.Pdfium
	page     references.FPDF_TEXTPAGE
	rotation enums.FPDF_PAGE_ROTATION
	units    []uint16
	// hasGaps is set if PDFium counts control characters that it leaves out of the text.
	hasGaps bool
}

// lines is the page's text, with what only positions can put right.
func (l textLayout) lines() []pdfLine {
	l.mendLigatures()
	l.markRaisedDigits()
	var lines []pdfLine
	for start := 0; start < len(l.units); {
		length := slices.Index(l.units[start:], '\n')
		if length < 0 {
			length = len(l.units) - start
		}
		if line := l.line(start, start+length-1); line.text != "" {
			lines = append(lines, line)
		}
		start += length + 1
	}
	return lines
}

func (l textLayout) line(first, last int) pdfLine {
	for first <= last && unicode.IsSpace(rune(l.units[first])) {
		first++
	}
	for first <= last && unicode.IsSpace(rune(l.units[last])) {
		last--
	}
	if first > last {
		return pdfLine{}
	}
	line := pdfLine{text: string(utf16.Decode(l.units[first : last+1]))}
	if start, end := l.box(first), l.box(last); start.levelWith(end) {
		line.box = box{min(start.left, end.left), max(start.right, end.right), start.bottom, start.top}
	}
	for start := first; start <= last; start++ {
		end := start
		for end <= last && !unicode.IsSpace(rune(l.units[end])) {
			end++
		}
		if end > start {
			line.words = append(line.words, l.words(start, end-1)...)
		}
		start = end
	}
	return line
}

// words is one word, unless PDFium has run the figures of two columns together.
func (l textLayout) words(first, last int) []pdfWord {
	whole := l.word(first, last)
	if whole.width() < 0.8*whole.height()*float64(last-first+1) || !isFigure(whole.text) {
		return []pdfWord{whole}
	}
	var words []pdfWord
	for index := first + 1; index <= last; index++ {
		if l.box(index).gapTo(l.box(index-1)) > cellGap*whole.height() {
			words, first = append(words, l.word(first, index-1)), index
		}
	}
	return append(words, l.word(first, last))
}

// word is placed by its start if it is broken over two lines, or is not horizontal.
func (l textLayout) word(first, last int) pdfWord {
	word := pdfWord{text: string(utf16.Decode(l.units[first : last+1])), box: l.box(first)}
	if last > first {
		if end := l.box(last); word.sharesLineWith(end) {
			word.left, word.right = min(word.left, end.left), max(word.right, end.right)
		}
	}
	return word
}

// mendLigatures turns round Arabic's lam and alef where one glyph holds both,
// as PDFium reverses them along with the line.
func (l textLayout) mendLigatures() {
	for index := 1; index < len(l.units); index++ {
		if l.units[index] != 'ل' || !strings.ContainsRune("اأإآ", rune(l.units[index-1])) {
			continue
		}
		if place := l.box(index); place.width() > 0 && place == l.box(index-1) {
			l.units[index-1], l.units[index] = l.units[index], l.units[index-1]
			index++
		}
	}
}

// markRaisedDigits keeps a power or the mark of a footnote from joining the
// number before it. Asking for a place is dear, so it starts with a number's two ends.
func (l textLayout) markRaisedDigits() {
	isDigit := func(unit uint16) bool { return unit >= '0' && unit <= '9' }
	for first := 0; first < len(l.units); first++ {
		if !isDigit(l.units[first]) {
			continue
		}
		last := first
		for next := first + 1; next < len(l.units) && (isDigit(l.units[next]) || strings.ContainsRune(".,%-−", rune(l.units[next]))); next++ {
			if isDigit(l.units[next]) {
				last = next
			}
		}
		if last > first {
			base := l.box(first)
			for index := last; index > first && l.box(index).isRaisedAfter(base); index-- {
				l.units[index] = uint16(raise(rune(l.units[index])))
			}
		}
		first = last
	}
}

// box is zero for a character that has no place.
func (l textLayout) box(index int) box {
	if l.hasGaps {
		character, err := l.engine.FPDFText_GetCharIndexFromTextIndex(&requests.FPDFText_GetCharIndexFromTextIndex{TextPage: l.page, NTextIndex: index})
		if err != nil {
			return box{}
		}
		index = character.CharIndex
	}
	found, err := l.engine.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: l.page, Index: index})
	if err != nil {
		return box{}
	}
	return upright(box{float64(found.Rect.Left), float64(found.Rect.Right), float64(found.Rect.Bottom), float64(found.Rect.Top)}, l.rotation)
}
