package reader

import (
	"cmp"
	"iter"
	"strconv"
	"strings"
)

// symbolArea is where Word puts the characters of a font that has no Unicode.
const symbolArea = 0xF000

// runStyle is those looks of a run that change what it says.
type runStyle struct {
	hidden, raised, lowered, struck, struckTwice bool
	rise                                         int // in half-points
	font                                         string
}

// with lays a character style over a paragraph's. Where both hide or strike, Word does neither.
func (s runStyle) with(character runStyle) runStyle {
	s.hidden, s.struck = s.hidden != character.hidden, s.struck != character.struck
	if character.raised || character.lowered {
		s.raised, s.lowered = character.raised, character.lowered
	}
	s.struckTwice, s.rise, s.font = s.struckTwice || character.struckTwice, character.rise, cmp.Or(character.font, s.font)
	return s
}

// readRunStyle starts from the looks of a style, which the properties may name among styles, or overrule.
func readRunStyle(properties iter.Seq[element], style runStyle, styles map[string]runStyle) runStyle {
	for property := range properties {
		switch property.name {
		case "rStyle":
			style = style.with(styles[property.attribute("val")])
		case "vanish":
			style.hidden = isOn(property)
		case "strike":
			style.struck = isOn(property)
		case "dstrike":
			style.struckTwice = isOn(property)
		case "vertAlign":
			style.raised, style.lowered = property.attribute("val") == "superscript", property.attribute("val") == "subscript"
		case "position":
			style.rise = property.number("val")
		case "rFonts":
			style.font = property.attribute("ascii")
		}
	}
	return style
}

func (s runStyle) apply(text string) string {
	if s.font == "Symbol" || s.font == "Wingdings" {
		text = strings.Map(func(character rune) rune {
			if character>>8 != symbolArea>>8 {
				return character
			}
			return glyph(s.font, byte(character))
		}, text)
	}
	// LibreOffice raises a run by half-points, which others use to nudge one.
	const leastRise = 6
	if s.raised || s.rise >= leastRise {
		text = superscript(text)
	} else if s.lowered || s.rise <= -leastRise {
		text = subscript(text)
	}
	if (s.struck || s.struckTwice) && strings.TrimSpace(text) != "" {
		text = "~~" + text + "~~"
	}
	return text
}

// symbol reads a character that is given by its font and its code in hexadecimal.
func symbol(font, code string) string {
	number, _ := strconv.ParseUint(code, 16, 16) // zero is no glyph
	return string(glyph(font, byte(number)))
}

// glyph knows the ticks and boxes of Wingdings, which carry a form's answers, and
// the letters and signs of Symbol, without which 5 μg reads as 5 g. Others are a space.
func glyph(font string, code byte) rune {
	var codes, glyphs string
	switch font {
	case "Wingdings":
		codes, glyphs = "\xfc\xfb\xfe\xfd\x78\xa8\x6f\x71\x72", "✓✗☒☒☒☐☐☐☐"
	case "Symbol":
		codes = "abcdefghiklmnopqrstuwxyzDFGLPQSWXY+-<=>\xa3\xa5\xae\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb\xd6"
		glyphs = "αβχδεφγηικλμνοπθρστυωξψζΔΦΓΛΠΘΣΩΞΨ+−<=>≤∞→°±≥×•÷≠≈√"
	}
	if at := strings.IndexByte(codes, code); at >= 0 {
		return []rune(glyphs)[at]
	}
	return ' '
}
