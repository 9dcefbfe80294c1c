package reader

import (
	"strings"
)

// paragraph is one of Word's.
type paragraph struct {
	inline
	word  *wordFile
	style paragraphStyle
	// fields are those that have begun and not ended, the innermost last.
	fields []field
}

func (p *paragraph) readInline(parent element) {
	accepted(parent, func(child element) {
		switch child.name {
		case "pPr":
			p.style = readParagraphStyle(child)
		case "r":
			p.readRun(child)
		case "hyperlink":
			start := p.text.Len()
			p.readInline(child)
			p.endLink(start, p.word.related[child.attribute("id")].target)
		case "rt":
			// A pronunciation guide repeats the word below it.
		case "oMathPara", "oMath":
			p.text.WriteString(p.file.equation(child))
		default:
			p.readInline(child)
		}
	})
}

func (p *paragraph) readRun(run element) {
	style := p.word.runStyles[p.style.basedOn]
	style.rise = 0 // a whole paragraph that is raised is no exponent
	accepted(run, func(child element) {
		if style.hidden && child.name != "rPr" {
			return
		}
		switch child.name {
		case "rPr":
			style = readRunStyle(child.children(), style, p.word.runStyles)
		case "t":
			p.write(style.apply(child.text()))
		case "fldChar":
			p.readFieldMark(child)
		case "instrText":
			p.readFieldCode(child)
		case "tab", "ptab":
			p.write("\t")
		case "br", "cr":
			p.write("\n")
		case "noBreakHyphen":
			p.write("-")
		case "sym":
			p.write(symbol(child.attribute("font"), child.attribute("char")))
		case "footnoteReference", "endnoteReference", "commentReference":
			p.write(noteMark(strings.TrimSuffix(child.name, "Reference"), child.attribute("id")))
		case "ruby":
			p.readInline(child)
		case "drawing", "pict", "object":
			p.readDrawing(child)
		}
	})
}

func (p *paragraph) readDrawing(drawing element) {
	accepted(drawing, func(child element) {
		switch child.name {
		case "txbxContent":
			p.word.readBlocks(child, &p.boxes)
			p.boxes.add(block{})
		case "docPr":
			p.boxes.add(p.file.imageBlock(child.attribute("descr")))
		case "OLEObject":
			if strings.HasPrefix(child.attribute("ProgID"), "Equation.") {
				p.write(unreadFormula)
			}
		default:
			p.readDrawing(child)
		}
	})
}

// isOn reads a switch, which is on unless it says otherwise.
func isOn(property element) bool {
	value := property.attribute("val")
	return value != "0" && value != "false" && value != "off"
}
