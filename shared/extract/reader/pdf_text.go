package reader

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/text/unicode/norm"
)

// lineEndHyphen is what PDFium leaves of a hyphen and the line break after it.
const lineEndHyphen = "\x02"

var (
	lastWord   = regexp.MustCompile(`\pL+$`)
	webAddress = regexp.MustCompile(`@|://|www\.|\.\pL+/`)
)

// pageText is a page's text, in reading order. It is empty if that is garbage.
func (f *pdfFile) pageText(page requests.Page) (string, error) {
	turned, err := f.engine.FPDFPage_GetRotation(&requests.FPDFPage_GetRotation{Page: page})
	if err != nil {
		return "", err
	}
	text, isSideways, err := f.turnedText(page, turned.PageRotation)
	if err != nil || !isSideways {
		return text, err
	}
	// PDFium reverses the lines of a page that was turned without its text.
	if _, err := f.engine.FPDFPage_SetRotation(&requests.FPDFPage_SetRotation{Page: page}); err != nil {
		return "", err
	}
	text, _, err = f.turnedText(page, enums.FPDF_PAGE_ROTATION_NONE)
	_, restoreErr := f.engine.FPDFPage_SetRotation(&requests.FPDFPage_SetRotation{Page: page, Rotate: turned.PageRotation})
	return text, errors.Join(err, restoreErr)
}

// turnedText gives no text for a page whose rotation turns it from upright.
func (f *pdfFile) turnedText(page requests.Page, rotation enums.FPDF_PAGE_ROTATION) (text string, isSideways bool, err error) {
	loaded, err := f.engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", false, err
	}
	defer func() {
		_, closeErr := f.engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage})
		err = errors.Join(err, closeErr)
	}()
	count, err := f.engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil || count.Count <= 0 {
		return "", false, err
	}
	found, err := f.engine.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: count.Count})
	if err != nil {
		return "", false, err
	}
	if rotation != enums.FPDF_PAGE_ROTATION_NONE && f.isUnturned(loaded.TextPage, count.Count) {
		return "", true, nil
	}
	if isGarbage(found.Text) {
		return "", false, nil
	}
	units := utf16.Encode([]rune(found.Text))
	layout := textLayout{engine: f.engine, page: loaded.TextPage, rotation: rotation, units: units, hasGaps: len(units) != count.Count}
	text, f.lastTable = withTables(layout.lines(), f.lastTable, func() []box { return f.rules(page, rotation) })
	return joinBrokenWords(normalizePDFText(text)), false, nil
}

// isUnturned reports whether a page's text is upright before any rotation. It
// takes a sample, in which the spaces that PDFium adds have no angle.
func (f *pdfFile) isUnturned(page references.FPDF_TEXTPAGE, count int) bool {
	const samples, tolerance = 16, 0.1 // radians
	level := 0
	for sample := range samples {
		found, err := f.engine.FPDFText_GetCharAngle(&requests.FPDFText_GetCharAngle{TextPage: page, Index: sample * count / samples})
		if err == nil && found.CharAngle < tolerance {
			level++
		}
	}
	return level >= samples-2
}

func normalizePDFText(text string) string {
	var normal strings.Builder
	normal.Grow(len(text))
	for _, character := range text {
		switch {
		case character == '\r', character == '\u00ad', character == 0:
		case character == '\ufffe':
			normal.WriteString(lineEndHyphen)
		case character >= '\ufb00' && character <= '\ufdff', character >= '\ufe70' && character <= '\ufefc', unicode.Is(unicode.Radical, character):
			// Ligatures, Arabic letter shapes and radicals are glyphs, which nobody searches for.
			normal.WriteString(norm.NFKC.String(string(character)))
		default:
			normal.WriteRune(character)
		}
	}
	return strings.TrimSpace(normal.String())
}

// joinBrokenWords drops the hyphens at line ends. It keeps one before a digit, in
// an address, in a compound that the page also has within a line, and before a
// capital unless the page has the word whole.
func joinBrokenWords(text string) string {
	const longestWord = 40
	pieces := strings.Split(text, lineEndHyphen)
	var joined strings.Builder
	for index, piece := range pieces {
		if index > 0 {
			before := pieces[index-1]
			head := lastWord.FindString(before[max(0, len(before)-longestWord):])
			tail := piece[:len(piece)-len(strings.TrimLeftFunc(piece, unicode.IsLetter))]
			first, _ := utf8.DecodeRuneInString(piece)
			startsWord := unicode.IsUpper(first) && (head == "" || !strings.Contains(text, head+tail))
			if startsWord || unicode.IsDigit(first) || isAddress(before, piece) || strings.Contains(text, head+"-"+tail) {
				joined.WriteByte('-')
			}
		}
		joined.WriteString(piece)
	}
	return joined.String()
}

// isAddress reports whether the word that two pieces share is a link or an email address.
func isAddress(before, after string) bool {
	word := before[strings.LastIndexAny(before, " \n")+1:]
	if end := strings.IndexAny(after, " \n"); end >= 0 {
		after = after[:end]
	}
	return webAddress.MatchString(word + after)
}
