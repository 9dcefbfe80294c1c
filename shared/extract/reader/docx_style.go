package reader

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	// lastHeading is Word's deepest outline level. One more means body text.
	lastHeading = 9
	listLevels  = 9
	bullet      = "-"
)

// paragraphStyle is what a paragraph, or a named style, says of its role.
type paragraphStyle struct {
	basedOn string
	heading int    // 0 leaves it to basedOn
	list    string // "" leaves it to basedOn, and "0" means none
	level   int
	// joinsNext is set when the paragraph's end was deleted.
	joinsNext bool
}

func readParagraphStyle(properties element) paragraphStyle {
	var style paragraphStyle
	for property := range properties.children() {
		switch property.name {
		case "pStyle":
			style.basedOn = property.attribute("val")
		case "outlineLvl":
			style.heading = property.number("val") + 1
		case "numPr", "rPr":
			for detail := range property.children() {
				switch detail.name {
				case "numId":
					style.list = detail.attribute("val")
				case "ilvl":
					style.level = listLevel(detail.number("val"))
				case "del", "moveFrom":
					style.joinsNext = true
				}
			}
		}
	}
	return style
}

// longestStyleChain bounds how far a style's bases are followed, since they may form a loop.
const longestStyleChain = 16

func listLevel(level int) int { return min(max(level, 0), listLevels-1) }

func (w *wordFile) readStyles(root element) {
	w.styles, w.runStyles = map[string]paragraphStyle{}, map[string]runStyle{}
	var ids []string
	runProperties := map[string][]element{}
	for definition := range root.named("style") {
		var style paragraphStyle
		id := definition.attribute("styleId")
		var name, basedOn string
		for property := range definition.children() {
			switch property.name {
			case "name":
				name = property.attribute("val")
			case "basedOn":
				basedOn = property.attribute("val")
			case "pPr":
				style = readParagraphStyle(property)
			case "rPr":
				runProperties[id] = slices.Collect(property.children())
			}
		}
		style.basedOn, style.heading = basedOn, cmp.Or(headingLevel(name), style.heading)
		w.styles[id], ids = style, append(ids, id)
	}
	for _, id := range ids {
		w.resolveRunStyle(id, runProperties, longestStyleChain)
	}
}

// resolveRunStyle lays a style's properties over those of its base, which may be defined after it.
func (w *wordFile) resolveRunStyle(id string, properties map[string][]element, bases int) runStyle {
	if _, isResolved := w.runStyles[id]; !isResolved && id != "" && bases > 0 {
		base := w.resolveRunStyle(w.styles[id].basedOn, properties, bases-1)
		w.runStyles[id] = readRunStyle(slices.Values(properties[id]), base, nil)
	}
	return w.runStyles[id]
}

// headingLevel reads the name of a built-in style, which is English in every locale.
func headingLevel(name string) int {
	name = strings.ToLower(name)
	if name == "title" {
		return 1
	}
	digits, isHeading := strings.CutPrefix(name, "heading")
	if level, err := strconv.Atoi(strings.TrimSpace(digits)); isHeading && err == nil {
		return level
	}
	return 0
}

// resolve fills a paragraph's style in from those it is based on.
func (w *wordFile) resolve(style paragraphStyle) paragraphStyle {
	for range longestStyleChain {
		base, defined := w.styles[style.basedOn]
		if !defined {
			style.heading = cmp.Or(style.heading, headingLevel(style.basedOn))
			break
		}
		style.basedOn, style.heading = base.basedOn, cmp.Or(style.heading, base.heading)
		if style.list == "" {
			style.list, style.level = base.list, cmp.Or(style.level, base.level)
		}
	}
	return style
}
