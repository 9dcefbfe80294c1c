package reader

import (
	"cmp"
	"strings"

	"parley/shared/extract"
)

// openDocumentTypes starts the media type of each kind of OpenDocument file.
const openDocumentTypes = "application/vnd.oasis.opendocument."

// openDocument reads text, sheets and slides, which in OpenDocument share their paragraphs, lists and tables.
type openDocument struct {
	file   *office
	styles map[string]openStyle
	// lists holds the list styles, and counting the list that last used each.
	lists, counting map[string]*list
	outline         *list
	isSpreadsheet   bool
	// notes are the footnotes and comments, which follow the body.
	notes            flow
	headers, footers flow
}

func readOpenDocument(file *office, mediaType string) extract.Document {
	source := &openDocument{file: file, styles: map[string]openStyle{}, lists: map[string]*list{}, counting: map[string]*list{}}
	document := extract.Document{MediaType: mediaType, Title: file.titleIn("meta.xml")}
	file.read(file.optional("styles.xml"), func(root element) {
		for child := range root.children() {
			source.readStyles(child)
		}
	})
	file.read("content.xml", func(root element) {
		if root.name == "math" {
			document.Pages = []extract.Page{{Text: formula(mathML(root.asTree()), true)}}
		}
		for child := range root.children() {
			if child.name != "body" {
				source.readStyles(child)
				continue
			}
			for content := range child.children() {
				document.Pages = append(document.Pages, source.readBody(content)...)
			}
		}
	})
	return document
}

func (o *openDocument) readBody(content element) []extract.Page {
	if content.name == "presentation" || content.name == "drawing" {
		return o.readSlides(content)
	}
	var whole flow
	if o.isSpreadsheet = content.name == "spreadsheet"; o.isSpreadsheet {
		o.readSheets(content, &whole)
		whole.addAll(o.notes)
	} else {
		whole.addAll(o.headers)
		o.readBlocks(content, &whole)
		whole.addAll(o.notes, o.footers)
	}
	return []extract.Page{{Text: whole.markdown()}}
}

func (o *openDocument) readSlides(content element) (pages []extract.Page) {
	for page := range content.named("page") {
		read := slide{isHidden: o.styles[page.attribute("style-name")].isHidden}
		o.notes = flow{}
		for shape := range page.children() {
			switch class := shape.attribute("class"); {
			case shape.name == "notes":
				o.readBlocks(shape, &read.notes)
			case class == "title":
				o.readBlock(shape, &read.title)
			default:
				o.readBlock(shape, &read.body)
			}
		}
		read.body.addAll(o.notes)
		pages = read.addTo(o.file, pages)
	}
	return pages
}

func (o *openDocument) readBlocks(parent element, into *flow) {
	for child := range parent.children() {
		o.readBlock(child, into)
	}
}

func (o *openDocument) readBlock(source element, into *flow) {
	switch source.name {
	case "p", "h":
		o.readParagraph(source, into)
	case "list":
		o.readList(source, nil, 0, into)
	case "table":
		var rows table
		o.readRows(source, &rows)
		into.add(o.file.tableBlock(&rows, into.plain))
	case "object":
		into.add(block{text: o.embeddedFormula(source)})
	case "annotation":
		into.add(block{text: o.readComment(source)})
	case "desc":
		into.add(o.file.imageBlock(source.text()))
	case "tracked-changes", "forms":
		// What was deleted is kept here, and what was inserted is in its place.
	default:
		isHidden := source.name == "section" && source.attribute("display") == "none"
		if !isHidden && source.attribute("class") != "page-number" {
			o.readBlocks(source, into)
		}
	}
}

// embeddedFormula is empty for an object of another kind, such as a chart.
func (o *openDocument) embeddedFormula(object element) (text string) {
	read := func(root element) {
		if root.name == "math" {
			text = formula(mathML(root.asTree()), false)
		}
	}
	for inline := range object.children() {
		read(inline)
	}
	if folder := strings.Trim(object.attribute("href"), "./"); folder != "" {
		o.file.read(o.file.optional(folder+"/content.xml"), read)
	}
	o.file.charge(len(text))
	return text
}

// readList takes the list that this one is within, if any.
func (o *openDocument) readList(source element, outer *list, depth int, into *flow) {
	current := outer
	if name := source.attribute("style-name"); outer == nil || name != "" && outer.definition == nil {
		isContinued := isTrue(source.attribute("continue-numbering")) || source.attribute("continue-list") != ""
		if current = o.counting[name]; current == nil || !isContinued {
			current = o.lists[name].afresh()
			o.counting[name] = current
		}
	}
	for item := range source.children() {
		if start := item.attribute("start-value"); start != "" {
			current.restarts[depth] = item.number("start-value")
		}
		isLabelled := item.name != "list-item"
		for child := range item.children() {
			if child.name == "list" {
				o.readList(child, current, listLevel(depth+1), into)
				continue
			}
			content := flow{plain: into.plain}
			o.readBlock(child, &content)
			if !isLabelled && len(content.blocks) > 0 && child.name == "p" {
				label := cmp.Or(current.next(depth), bullet)
				o.file.charge(len(label))
				content.blocks[0], isLabelled = listItem(depth, label, content.blocks[0].text), true
			}
			into.addAll(content)
		}
	}
}
