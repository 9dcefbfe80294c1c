package search

import (
	"strings"
	"unicode/utf8"

	"parley/shared/domain"
)

// Split cuts text into pieces of at most maxTokens, at the strongest break that
// is near: a paragraph, a table's row, a sentence, a line, a word. The pieces
// join to the text.
func Split(text string, maxTokens int) []string {
	var pieces []string
	for text != "" {
		piece := head(text, maxTokens)
		if len(piece) < len(text) {
			// Two even pieces serve better than a full one and a scrap.
			if len(text) < len(piece)*3/2 {
				piece = domain.Clip(piece, max(len(text)*2/3, utf8.UTFMax))
			}
			piece = piece[:lastBreak(piece)]
		}
		pieces = append(pieces, piece)
		text = text[len(piece):]
	}
	return pieces
}

// head returns a start of text that has at most maxTokens, but never less than
// one character. Its cost does not depend on the length of text.
func head(text string, maxTokens int) string {
	const mostBytesPerToken = 4
	start := domain.ClipTokens(domain.Clip(text, max(maxTokens, 0)*mostBytesPerToken), maxTokens)
	if start == "" {
		_, size := utf8.DecodeRuneInString(text)
		return text[:size]
	}
	return start
}

// lastBreak returns where to end a piece, which is always in its second half.
func lastBreak(piece string) int {
	half := len(piece) / 2
	for _, marks := range [][]string{{"\n\n"}, {"|\n"}, {". ", ".\n", "? ", "! ", "。", "？", "！"}, {"\n"}, {" ", "\t"}} {
		end := 0
		for _, mark := range marks {
			// Searching forwards is many times faster, and most marks are absent.
			if strings.Contains(piece[half:], mark) {
				end = max(end, half+strings.LastIndex(piece[half:], mark)+len(mark))
			}
		}
		if end > 0 {
			return end
		}
	}
	return len(piece)
}
