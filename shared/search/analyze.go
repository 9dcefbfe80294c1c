// Package search turns text into ranked passages, for a spark's knowledge and
// for recall in a conversation.
//
// Workers split text into passages and build them into immutable segments,
// which functions read from the bucket and keep in a Cache, so an idle stage
// pays for no search cluster. Search scores passages by BM25, and adds the
// evidence of embeddings wherever query and segment have the same model.
//
// Text is analysed in one way, whatever its language: a word's terms are its
// character n-grams, so that it is found under any ending and within a compound.
package search

import (
	"hash/maphash"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"github.com/gosimple/unidecode"
	"golang.org/x/text/unicode/norm"
)

const (
	// maxWordBytes leaves out encoded data, which nobody searches for.
	maxWordBytes = 128
	// What has at most prefixBytes before a hyphen is also written without it, as in Wi-Fi or AB-1234.
	prefixBytes = 3
)

// term is up to four characters, 16 bits each, or the hash of a whole word.
// Segments store terms, so a change to a text's terms needs a new formatVersion.
type term uint64

// script is how a character's writing system marks off words.
type script uint8

const (
	separator script = iota
	spaced           // by spaces
	syllabic         // not at all, or not from their endings, and a character is a syllable
	unspaced         // not at all, and a character is a letter
	combining        // as the character before it does
)

// isASCIIWordByte is a table because it is asked about nearly every byte of most texts.
var isASCIIWordByte = func() (table [256]bool) {
	for char := range rune(utf8.RuneSelf) {
		table[char] = unicode.IsLetter(char) || unicode.IsDigit(char)
	}
	return table
}()

func scriptOf(r rune) script {
	const firstThai, longVowelMark = 0x0E00, 'ー'
	switch {
	case r < utf8.RuneSelf && !isASCIIWordByte[byte(r)]:
		return separator
	case !unicode.IsLetter(r) && !unicode.IsNumber(r):
		if unicode.In(r, unicode.M, unicode.Cf) {
			return combining
		}
		return separator
	case r < firstThai:
		return spaced
	case r == longVowelMark || unicode.In(r, unicode.Hangul, unicode.Han, unicode.Hiragana, unicode.Katakana):
		return syllabic
	case unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return unspaced
	}
	return spaced
}

// cutRun cuts text, which is not empty, where its script first changes.
func cutRun(text string) (run, rest string, kind script) {
	end := 0
	for end < len(text) && isASCIIWordByte[text[end]] {
		end++
	}
	if end > 0 && end < len(text) && text[end] < utf8.RuneSelf {
		return text[:end], text[end:], spaced
	}
	for at, r := range text {
		next := scriptOf(r)
		if at == 0 {
			kind = next
		} else if next != kind && next != combining {
			return text[:at], text[at:], kind
		}
	}
	return text, "", kind
}

// appendTerms appends the terms of a text, in order.
func appendTerms(terms []term, text string) []term { return analyze(terms, text, appendWord) }

// wholeWords returns an appendTerms with one term for each word that spaces mark off.
// Its terms compare only with its own, which allows a faster hash than the stored one.
func wholeWords() func([]term, string) []term {
	seed := maphash.MakeSeed()
	return func(terms []term, text string) []term {
		return analyze(terms, text, func(terms []term, word string) []term {
			return append(terms, term(maphash.String(seed, strings.ToLower(word))))
		})
	}
}

func analyze(terms []term, text string, appendSpaced func([]term, string) []term) []term {
	var prefix string
	for rest := norm.NFKC.String(text); rest != ""; {
		run, after, kind := cutRun(rest)
		switch {
		case kind == syllabic || kind == unspaced:
			terms = appendGrams(terms, run, kind)
		case kind == spaced && len(run) <= maxWordBytes:
			if terms = appendSpaced(terms, run); prefix != "" {
				terms = appendSpaced(terms, prefix+run)
			}
		}
		if kind == spaced && strings.HasPrefix(after, "-") && len(run) <= prefixBytes {
			prefix = run
		} else if run != "-" {
			prefix = ""
		}
		rest = strings.TrimPrefix(after, " ") // which spares the commonest run
	}
	return terms
}

// appendGrams appends each two neighbouring characters, and each three where they
// are letters. Alone it appends those that are often a word: a Chinese character,
// and the first syllable, which in Korean may be a noun before its particle.
func appendGrams(terms []term, run string, kind script) []term {
	var window term
	for at, r := range run {
		window = window<<16 | term(uint16(r))
		if at > 0 {
			terms = append(terms, window&(1<<32-1))
		}
		if kind == unspaced && window>>32 != 0 {
			terms = append(terms, window&(1<<48-1))
		} else if at == 0 || unicode.Is(unicode.Han, r) {
			terms = append(terms, term(r))
		}
	}
	return terms
}

// appendWord appends the 4-grams of a folded word with a space at each end. It
// adds the word as it is spelt, so that an exact match counts for more.
func appendWord(terms []term, word string) []term {
	folded := word
	if !isLowerASCII(word) {
		word = strings.ToLower(word)
		folded = fold(word)
	}
	window, previous := term(' '), rune(0)
	for _, r := range folded {
		// Without the keys for ä, ö and ü, people write ae, oe and ue.
		if pair := [2]rune{previous, r}; pair != [2]rune{'a', 'e'} && pair != [2]rune{'o', 'e'} && pair != [2]rune{'u', 'e'} {
			if window = window<<16 | term(uint16(r)); window>>48 != 0 {
				terms = append(terms, window&^labelBit)
			}
		}
		previous = r
	}
	return append(terms, (window<<16|' ')&^labelBit, wholeWord(word))
}

func wholeWord(word string) term { return term(xxhash.Sum64String(word)) &^ labelBit }

func isLowerASCII(word string) bool {
	for _, char := range []byte(word) {
		if char >= utf8.RuneSelf || 'A' <= char && char <= 'Z' {
			return false
		}
	}
	return true
}

// fold spells a lower-case word as it is typed in haste: without accents or
// vowel points, with Latin letters and all digits in ASCII, and with one form of
// each Greek and Arabic letter.
func fold(word string) string {
	if utf8.RuneCountInString(word) == len(word) {
		return word
	}
	var folded strings.Builder
	word = norm.NFD.String(word)
	for at, r := range word {
		switch {
		case r < utf8.RuneSelf:
			folded.WriteRune(r)
		case norm.NFD.PropertiesString(word[at:]).CCC() != 0, r == 'ـ', unicode.Is(unicode.Cf, r):
			// The vowel signs of Indic scripts, which are letters, have no combining class.
		case unicode.In(r, unicode.Latin, unicode.Nd):
			folded.WriteString(unidecode.Unidecode(string(r)))
		default:
			folded.WriteRune(baseForm(r))
		}
	}
	return folded.String()
}

// baseForm folds the forms of a letter that Unicode does not decompose.
func baseForm(r rune) rune {
	switch r {
	case 'ς':
		return 'σ'
	case 'ٱ':
		return 'ا'
	case 'ة':
		return 'ه'
	case 'ى', 'ی':
		return 'ي'
	case 'ک':
		return 'ك'
	}
	return r
}
