package domain

import "unicode/utf8"

// Clip returns the longest start of text that has at most limit bytes and
// splits no character.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// The kinds of byte that a tokenizer treats differently.
const (
	lowerByte = iota
	upperByte
	digitByte
	spaceByte
	markByte  // punctuation and line ends
	leadByte  // the first of a character beyond ASCII
	indicByte // the same for the scripts of India and Thailand, which are cheap for their three bytes
	trailByte
	byteKinds
)

// tokenCost is what a byte adds, in hundredths of a token, by the kind of the
// byte before it and its own. Tokens end where the kind changes, which is why a
// UUID costs three times as much as a word. The figures are fitted to OpenAI's
// o200k_base, and err on the high side.
var tokenCost = [byteKinds][byteKinds]uint8{
	lowerByte: {19, 150, 112, 5, 47, 45, 0, 0},
	upperByte: {41, 28, 140, 16, 79, 45, 0, 0},
	digitByte: {92, 97, 35, 10, 82, 45, 0, 0},
	spaceByte: {50, 58, 134, 9, 30, 45, 0, 0},
	markByte:  {5, 39, 109, 28, 60, 45, 0, 0},
	trailByte: {19, 150, 112, 5, 47, 45, 0, 52},
}

// kindOf is a table because a long prompt is measured often.
var kindOf = func() (kinds [256]uint8) {
	for char := range kinds {
		switch {
		case 'a' <= char && char <= 'z':
			kinds[char] = lowerByte
		case 'A' <= char && char <= 'Z':
			kinds[char] = upperByte
		case '0' <= char && char <= '9':
			kinds[char] = digitByte
		case char == ' ' || char == '\t':
			kinds[char] = spaceByte
		case char < utf8.RuneSelf:
			kinds[char] = markByte
		case char == 0xE0:
			kinds[char] = indicByte
		case utf8.RuneStart(byte(char)):
			kinds[char] = leadByte
		default:
			kinds[char] = trailByte
		}
	}
	return kinds
}()

// EstimateTokens guesses a text's size in tokens without a tokenizer.
func EstimateTokens(text string) int {
	hundredths, before := 0, uint8(spaceByte)
	for _, char := range []byte(text) {
		kind := kindOf[char] % byteKinds // spares a bounds check
		hundredths += int(tokenCost[before][kind])
		before = kind
	}
	return (hundredths + 99) / 100
}

// ClipTokens returns the longest start of text whose estimate is at most the given tokens.
func ClipTokens(text string, tokens int) string {
	hundredths, before := 0, uint8(spaceByte)
	for at, char := range []byte(text) {
		if hundredths += int(tokenCost[before][kindOf[char]]); hundredths > 100*tokens {
			return Clip(text, at)
		}
		before = kindOf[char]
	}
	return text
}
