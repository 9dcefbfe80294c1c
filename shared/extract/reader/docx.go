package reader

import (
	"slices"
	"strings"

	"parley/shared/domain"
)

// unconvertedNote stands for a page or a document that a program has put in whole, and that Word converts on opening.
const unconvertedNote = "[A part of this document was not read; open the file in Word and save it again]"

// wordFile reads a DOCX file as it would look with every tracked change accepted.
type wordFile struct {
	file      *office
	styles    map[string]paragraphStyle
	runStyles map[string]runStyle
	lists     numbering
	related   map[string]relationship // of the part being read
}

func readDOCX(file *office, main string) string {
	word := &wordFile{file: file}
	related := file.relationships(main)
	file.read(file.optional(targetOf(related, "styles")), word.readStyles)
	file.read(file.optional(targetOf(related, "numbering")), word.lists.read)

	header, body := word.margins(related, "header"), word.partText(main)
	if strings.HasPrefix(body, unconvertedNote) && strings.TrimSpace(strings.ReplaceAll(body, unconvertedNote, "")) == "" {
		file.fail(domain.Invalidf("The document's content is in a form that Word has yet to convert; open it in Word and save it again"))
	}
	sections := []string{header, body}
	for _, kind := range []string{"footnote", "endnote", "comment"} {
		sections = append(sections, word.notes(file.optional(targetOf(related, kind+"s")), kind)...)
	}
	sections = append(sections, word.margins(related, "footer"))
	return strings.Join(slices.DeleteFunc(sections, func(text string) bool { return text == "" }), "\n\n")
}

func (w *wordFile) readPart(part string, visit func(root element)) {
	if part != "" {
		w.related = byID(w.file.relationships(part))
		w.file.read(part, visit)
	}
}

func (w *wordFile) partText(part string) string {
	var body flow
	w.readPart(part, func(root element) { w.readBlocks(root, &body) })
	return body.markdown()
}

// margins returns each different header, or footer, once.
func (w *wordFile) margins(related []relationship, kind string) string {
	var texts flow
	for _, part := range related {
		if part.kind == kind {
			texts.addMargin(w.partText(w.file.optional(part.target)))
		}
	}
	return texts.markdown()
}

func (w *wordFile) notes(part, kind string) (notes []string) {
	w.readPart(part, func(root element) {
		for note := range root.named(kind) {
			content := flow{plain: true}
			w.readBlocks(note, &content)
			text := oneLine(content.markdown())
			if role := note.attribute("type"); text == "" || role != "" && role != "normal" {
				continue
			}
			if author := note.attribute("author"); author != "" {
				text = oneLine(author) + ": " + text
			}
			notes = append(notes, noteMark(kind, note.attribute("id"))+": "+text)
		}
	})
	return notes
}

func noteMark(kind, id string) string {
	if kind == "footnote" {
		return "[^" + id + "]"
	}
	return "[^" + kind + "-" + id + "]"
}

// accepted calls visit for each child of parent, looking through the wrappers
// that mean nothing to a reader and leaving out what was deleted.
func accepted(parent element, visit func(element)) {
	for child := range parent.children() {
		switch child.name {
		case "del", "moveFrom", "sdtPr":
		case "body", "sdt", "sdtContent", "customXml", "smartTag", "ins", "moveTo":
			accepted(child, visit)
		case "AlternateContent":
			// Each branch holds the same content, for a different version of Word.
			for branch := range child.children() {
				accepted(branch, visit)
				break
			}
		default:
			visit(child)
		}
	}
}

func (w *wordFile) readBlocks(parent element, into *flow) {
	accepted(parent, func(child element) { w.readBlock(child, into) })
}

func (w *wordFile) readBlock(child element, into *flow) {
	switch child.name {
	case "p":
		w.readParagraph(child, into)
	case "tbl":
		w.readTable(child, into)
	case "oMathPara", "oMath":
		into.add(block{text: w.file.equation(child)})
	case "altChunk":
		w.file.charge(len(unconvertedNote))
		into.add(block{text: unconvertedNote})
	}
}

func (w *wordFile) readParagraph(source element, into *flow) {
	content := paragraph{word: w, inline: inline{file: w.file, boxes: flow{plain: into.plain}}}
	content.readInline(source)
	text := into.carried + content.text.String()
	into.carried = ""
	if content.style.joinsNext {
		into.carried = text
	} else {
		into.add(decorate(w.file, &w.lists, strings.TrimSpace(text), w.resolve(content.style), into.plain))
	}
	into.blocks = append(into.blocks, content.boxes.blocks...)
}

// decorate gives a paragraph the marks of a heading or a list item.
func decorate(file *office, lists *numbering, text string, style paragraphStyle, plain bool) block {
	// An empty paragraph uses up its number too.
	label, inList := lists.next(style.list, style.level)
	if text == "" {
		return block{}
	}
	file.charge(len(label))
	switch {
	case style.heading > 0 && style.heading <= lastHeading && !plain:
		if label == bullet {
			label = ""
		}
		return heading(style.heading, label+" "+text)
	case inList:
		return listItem(style.level, label, text)
	default:
		return block{text: text}
	}
}
