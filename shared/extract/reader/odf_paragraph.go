package reader

import (
	"strconv"
	"strings"
)

// openParagraph is one of OpenDocument's.
type openParagraph struct {
	inline
	source *openDocument
}

func (o *openDocument) readParagraph(source element, into *flow) {
	style := o.styles[source.attribute("style-name")]
	content := openParagraph{source: o, inline: inline{file: o.file, boxes: flow{plain: into.plain}}}
	content.readInline(source, style)
	text := strings.TrimSpace(content.text.String())
	level := source.number("outline-level")
	if source.name == "h" && o.outline != nil && !isTrue(source.attribute("is-list-header")) {
		label := o.outline.next(listLevel(level - 1))
		o.file.charge(len(label))
		if label != bullet && text != "" {
			text = strings.TrimSpace(label + " " + text)
		}
	}
	if (source.name == "h" || style.isTitle) && text != "" && !into.plain {
		into.add(heading(level, text))
	} else {
		into.add(block{text: text})
	}
	into.addAll(content.boxes)
}

func (p *openParagraph) readInline(parent element, style openStyle) {
	const mostSpaces = 80
	onText := func(text string) {
		if !style.isHidden {
			p.write(style.run.apply(collapseSpaces(text)))
		}
	}
	for child := range parent.mixed(onText) {
		switch child.name {
		case "s":
			p.write(strings.Repeat(" ", min(max(child.number("c"), 1), mostSpaces)))
		case "tab":
			p.write("\t")
		case "line-break":
			p.write("\n")
		case "span":
			p.readInline(child, p.source.styles[child.attribute("style-name")].within(style))
		case "a":
			start := p.text.Len()
			p.readInline(child, style)
			p.endLink(start, child.attribute("href"))
		case "note":
			p.write(p.source.readNote(child))
		case "annotation":
			p.write(p.source.readComment(child))
		case "frame", "custom-shape", "g", "rect", "ellipse", "caption":
			p.readFrame(child)
		case "ruby-text", "number", "hidden-text", "script", "title", "desc":
		default:
			p.readInline(child, style)
		}
	}
}

// readFrame keeps a formula in its sentence.
func (p *openParagraph) readFrame(frame element) {
	isFormula := false
	for child := range frame.children() {
		if child.name == "object" {
			text := p.source.embeddedFormula(child)
			p.text.WriteString(text)
			isFormula = text != ""
		} else if !isFormula {
			p.source.readBlock(child, &p.boxes)
		}
	}
}

// collapseSpaces treats white space as HTML does. What a writer typed is in elements of its own.
func collapseSpaces(text string) string {
	if !strings.ContainsAny(text, "\n\t\r") && !strings.Contains(text, "  ") {
		return text
	}
	collapsed := oneLine("." + text + ".")
	return collapsed[1 : len(collapsed)-1]
}

// readNote files a footnote or an endnote, and returns its mark.
func (o *openDocument) readNote(note element) string {
	content := flow{plain: true}
	for body := range note.named("note-body") {
		o.readBlocks(body, &content)
	}
	return addNote(&o.notes, "footnote", content.markdown())
}

func (o *openDocument) readComment(comment element) string {
	var author string
	content := flow{plain: true}
	for child := range comment.children() {
		if child.name == "creator" {
			author = oneLine(child.text()) + ": "
			o.file.charge(len(author))
		} else {
			o.readBlock(child, &content)
		}
	}
	return addNote(&o.notes, "comment", author+content.markdown())
}

// addNote numbers a note, appends it, and returns its mark.
func addNote(notes *flow, kind, text string) string {
	mark := noteMark(kind, strconv.Itoa(len(notes.blocks)+1))
	notes.add(block{text: mark + ": " + oneLine(text)})
	return mark
}
