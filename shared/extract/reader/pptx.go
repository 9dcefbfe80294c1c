package reader

import (
	"cmp"
	"strings"

	"parley/shared/domain"
	"parley/shared/extract"
)

// slide is one slide's text, in either format that has slides.
type slide struct {
	title, body, notes flow
	isHidden           bool
}

// addTo appends the slide as the next page, so that an answer can cite its number.
func (s *slide) addTo(file *office, pages []extract.Page) []extract.Page {
	if len(pages) == maxPages {
		file.fail(domain.Errorf(domain.CodeTooLarge, "The presentation has more than %d slides; split it", maxPages))
	}
	var whole flow
	if title := s.title.markdown(); title != "" {
		whole.add(heading(1, title))
	}
	if s.isHidden {
		whole.add(block{text: "[Hidden slide]"})
	}
	whole.addAll(s.body)
	if notes := s.notes.markdown(); notes != "" {
		whole.add(block{text: "Speaker notes: " + notes})
	}
	return append(pages, extract.Page{Number: len(pages) + 1, Text: whole.markdown()})
}

// slidePart reads a slide of a PPTX file, or its notes.
type slidePart struct {
	file    *office
	related map[string]relationship
	slide   *slide
	isNotes bool
}

func readPPTX(file *office, main string) []extract.Page {
	related := byID(file.relationships(main))
	var parts []string
	file.read(main, func(root element) {
		for list := range root.named("sldIdLst") {
			for entry := range list.named("sldId") {
				parts = append(parts, cmp.Or(related[entry.relationshipID()].target, "missing"))
			}
		}
	})
	var pages []extract.Page
	for _, part := range parts {
		if file.err != nil {
			break
		}
		var read slide
		links := file.relationships(part)
		file.read(part, func(root element) {
			read.isHidden = root.attribute("show") == "0" || root.attribute("show") == "false"
			slidePart{file: file, related: byID(links), slide: &read}.readShapes(root)
		})
		file.read(file.optional(targetOf(links, "notesSlide")), slidePart{file: file, slide: &read, isNotes: true}.readShapes)
		pages = read.addTo(file, pages)
	}
	return pages
}

func (s slidePart) readShapes(parent element) {
	accepted(parent, func(child element) {
		switch child.name {
		case "cSld", "spTree", "grpSp":
			s.readShapes(child)
		case "sp", "pic", "graphicFrame":
			s.readShape(child)
		}
	})
}

// shapeRole is what a shape says of itself before its content.
type shapeRole struct {
	// placeholder is the part of the layout that it fills, if any.
	placeholder string
	description string
	isHidden    bool
}

func readShapeRole(properties element) shapeRole {
	var role shapeRole
	for property := range properties.children() {
		if property.name == "cNvPr" {
			role.description = property.attribute("descr")
			role.isHidden = isTrue(property.attribute("hidden"))
		}
		for placeholder := range property.named("ph") {
			role.placeholder = cmp.Or(placeholder.attribute("type"), "obj")
		}
	}
	return role
}

func (s slidePart) readShape(shape element) {
	var role shapeRole
	for child := range shape.children() {
		switch {
		case strings.HasPrefix(child.name, "nv"):
			role = readShapeRole(child)
		case role.isHidden, role.placeholder == "sldNum":
		case s.isNotes:
			if child.name == "txBody" && (role.placeholder == "body" || role.placeholder == "") {
				s.readText(child, false, &s.slide.notes)
			}
		case child.name == "txBody" && (role.placeholder == "title" || role.placeholder == "ctrTitle"):
			s.readText(child, false, &s.slide.title)
		case child.name == "txBody":
			s.readText(child, role.placeholder == "obj" || role.placeholder == "body", &s.slide.body)
		case child.name == "graphic":
			s.readGraphic(child)
		case child.name == "blipFill":
			s.slide.body.add(s.file.imageBlock(role.description))
		}
	}
}

func (s slidePart) readGraphic(graphic element) {
	for data := range graphic.named("graphicData") {
		for content := range data.children() {
			switch content.name {
			case "tbl":
				s.slide.body.add(s.readTable(content))
			case "chart":
				s.file.read(s.file.optional(s.related[content.attribute("id")].target), s.readChart)
			case "relIds":
				s.file.read(s.file.optional(s.related[content.attribute("dm")].target), s.readSmartArt)
			}
		}
	}
}

func (s slidePart) readSmartArt(root element) {
	for point := range root.within("pt") {
		for text := range point.named("t") {
			s.readText(text, true, &s.slide.body)
		}
	}
}

func (s slidePart) readTable(source element) block {
	var rows table
	for row := range source.named("tr") {
		var cells []string
		var spans []int
		for cell := range row.named("tc") {
			var content flow
			// A covered cell may still hold the text that it had before the merge.
			if !isTrue(cell.attribute("hMerge")) && !isTrue(cell.attribute("vMerge")) {
				for text := range cell.named("txBody") {
					s.readText(text, false, &content)
				}
			}
			cells, spans = append(cells, oneLine(content.markdown())), append(spans, cell.number("rowSpan"))
		}
		s.file.fail(rows.add(cells))
		for column, span := range spans {
			rows.mergeDown(column, span-1)
		}
	}
	return s.file.tableBlock(&rows, false)
}

func isTrue(value string) bool { return value == "1" || value == "true" }
