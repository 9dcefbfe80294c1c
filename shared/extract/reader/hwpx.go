package reader

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"parley/shared/extract"
)

// hangulFile reads HWPX, the XML format of Hancom's word processor (KS X 6101).
type hangulFile struct {
	file       *office
	runs       map[string]runStyle
	paragraphs map[string]paragraphStyle
	lists      numbering
	// outline names the numbering of the section's headings.
	outline                 string
	headers, notes, footers flow
	// isDeleted is set between the marks of a tracked deletion.
	isDeleted bool
}

func readHWPX(file *office) extract.Document {
	const index = "Contents/content.hpf"
	hangul := &hangulFile{file: file, runs: map[string]runStyle{}, paragraphs: map[string]paragraphStyle{}, lists: numbering{map[string]*list{}}}
	file.read(file.optional("Contents/header.xml"), hangul.readStyles)

	var sections []string
	addresses := map[string]string{}
	file.read(index, func(root element) {
		for group := range root.children() {
			for entry := range group.children() {
				if entry.name == "item" {
					addresses[entry.attribute("id")] = entry.attribute("href")
				} else if address := addresses[entry.attribute("idref")]; entry.name == "itemref" && strings.HasPrefix(path.Base(address), "section") {
					sections = append(sections, cmp.Or(file.optional(path.Join("Contents", address)), address))
				}
			}
		}
	})
	var body, whole flow
	for _, section := range sections {
		file.read(section, func(root element) { hangul.readBlocks(root, &body) })
	}
	whole.addAll(hangul.headers, body, hangul.notes, hangul.footers)
	return unpaged(typeHWPX, file.titleIn(index), whole.markdown())
}

// readBlocks reads the paragraphs within parent, through whatever shapes and lists hold them.
func (h *hangulFile) readBlocks(parent element, into *flow) {
	for child := range parent.children() {
		switch child.name {
		case "p":
			h.readParagraph(child, into)
		case "switch":
			// Each branch holds the same content, for a different version of the program.
			for branch := range child.children() {
				h.readBlocks(branch, into)
				break
			}
		default:
			h.readBlocks(child, into)
		}
	}
}

func (h *hangulFile) plainText(parent element) string {
	content := flow{plain: true}
	h.readBlocks(parent, &content)
	return oneLine(content.markdown())
}

func (h *hangulFile) readParagraph(source element, into *flow) {
	var text strings.Builder
	objects := flow{plain: into.plain}
	for run := range source.named("run") {
		for child := range run.children() {
			piece := h.readInline(child, h.runs[run.attribute("charPrIDRef")], &objects)
			h.file.charge(len(piece))
			text.WriteString(piece)
		}
	}
	style := h.paragraphs[source.attribute("paraPrIDRef")]
	if style.heading > 0 {
		style.list = h.outline
	}
	into.add(decorate(h.file, &h.lists, strings.TrimSpace(text.String()), style, into.plain))
	into.addAll(objects)
}

// readInline returns what stands in the paragraph's text, and adds tables and boxes to objects.
func (h *hangulFile) readInline(source element, style runStyle, objects *flow) string {
	var text strings.Builder
	switch source.name {
	case "t":
		return style.apply(h.readText(source))
	case "secPr":
		h.outline = source.attribute("outlineShapeIDRef")
	case "tbl":
		h.readTable(source, objects)
	case "equation":
		// The script, such as "{3} over {4}", is as exact as LaTeX.
		for script := range source.named("script") {
			text.WriteString("[Equation: " + oneLine(script.text()) + "]")
		}
	case "compose":
		return source.attribute("composeText")
	case "dutmal":
		for main := range source.named("mainText") {
			text.WriteString(main.text())
		}
	case "checkBtn", "radioBtn":
		return map[bool]string{true: "☒ ", false: "☐ "}[source.attribute("value") == "CHECKED"] + source.attribute("caption")
	case "ctrl":
		for control := range source.children() {
			text.WriteString(h.readControl(control))
		}
	default:
		h.readBlocks(source, objects)
	}
	return text.String()
}

func (h *hangulFile) readText(source element) string {
	var text strings.Builder
	write := func(piece string) {
		if !h.isDeleted {
			text.WriteString(piece)
		}
	}
	for mark := range source.mixed(write) {
		switch mark.name {
		case "tab":
			write("\t")
		case "lineBreak":
			write("\n")
		case "nbSpace", "fwSpace":
			write(" ")
		case "deleteBegin", "deleteEnd":
			h.isDeleted = mark.name == "deleteBegin"
		}
	}
	return text.String()
}

func (h *hangulFile) readControl(control element) string {
	switch control.name {
	case "header":
		h.headers.addMargin(h.plainText(control))
	case "footer":
		h.footers.addMargin(h.plainText(control))
	case "footNote", "endNote":
		return addNote(&h.notes, "footnote", h.plainText(control))
	case "fieldBegin":
		if control.attribute("type") == "MEMO" {
			return addNote(&h.notes, "comment", h.plainText(control))
		}
	case "autoNum":
		if slices.Contains([]string{"TABLE", "PICTURE", "EQUATION"}, control.attribute("numType")) {
			return control.attribute("num")
		}
	}
	return ""
}

func (h *hangulFile) readTable(source element, into *flow) {
	var rows table
	for child := range source.children() {
		if child.name != "tr" {
			h.readBlocks(child, into) // the caption
			continue
		}
		var cells []spanningCell
		for cell := range child.named("tc") {
			var read spanningCell
			for part := range cell.children() {
				switch part.name {
				case "subList":
					read.text = h.plainText(part)
				case "cellSpan":
					read.rows, read.columns = part.number("rowSpan"), part.number("colSpan")
				}
			}
			cells = append(cells, read)
		}
		h.file.fail(rows.addSpanning(cells))
	}
	into.add(h.file.tableBlock(&rows, into.plain))
}
