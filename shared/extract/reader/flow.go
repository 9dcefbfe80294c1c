package reader

import (
	"slices"
	"strings"
)

// flow is a run of blocks: the body, a cell, a note or a text box.
type flow struct {
	blocks []block
	// carried is the text of a paragraph whose end was deleted. It starts the next one.
	carried string
	// plain leaves the marks off headings, which mean nothing in a cell.
	plain bool
}

type block struct {
	text     string
	listItem bool
}

func heading(level int, text string) block {
	return block{text: strings.Repeat("#", min(max(level, 1), 6)) + " " + oneLine(text)}
}

func listItem(depth int, label, text string) block {
	return block{text: strings.Repeat("    ", depth) + label + " " + text, listItem: true}
}

// add appends a block, after any text that was waiting for a paragraph to join.
func (f *flow) add(next block) {
	for _, each := range []block{{text: strings.TrimSpace(f.carried)}, next} {
		if each.text != "" {
			f.blocks = append(f.blocks, each)
		}
	}
	f.carried = ""
}

func (f *flow) markdown() string {
	f.add(block{})
	var text strings.Builder
	for index, each := range f.blocks {
		if index > 0 {
			text.WriteByte('\n')
			if !each.listItem || !f.blocks[index-1].listItem {
				text.WriteByte('\n')
			}
		}
		text.WriteString(each.text)
	}
	return text.String()
}

// addAll appends the blocks of other flows.
func (f *flow) addAll(others ...flow) {
	for _, other := range others {
		for _, each := range other.blocks {
			f.add(each)
		}
	}
}

// addMargin appends a header or a footer, unless it is there already or is only a page number.
func (f *flow) addMargin(text string) {
	if strings.Trim(text, "0123456789-/ ") != "" && !slices.Contains(f.blocks, block{text: text}) {
		f.add(block{text: text})
	}
}

// addSheet appends a spreadsheet's sheet under its name, unless it has no cells.
func (f *flow) addSheet(name string, isHidden bool, rows *table) {
	if isHidden {
		name += " (hidden)"
	}
	if len(rows.rows) > 0 {
		f.add(heading(2, name))
		f.add(block{text: strings.TrimSuffix(rows.sheetMarkdown(), "\n")})
	}
}

// inline collects what is within one paragraph.
type inline struct {
	file *office
	text strings.Builder
	// boxes are the text boxes and frames anchored here, which follow the paragraph.
	boxes flow
}

func (i *inline) write(text string) {
	i.file.charge(len(text))
	i.text.WriteString(text)
}

// endLink gives the address of the text that was written from start.
func (i *inline) endLink(start int, address string) {
	i.write(linked(i.text.String()[start:], address))
}

// linked gives the address after a link's text, unless that shows it.
func linked(shown, address string) string {
	if shown = strings.TrimSpace(shown); shown == "" || address == "" || address[0] == '#' || strings.Contains(address, shown) {
		return ""
	}
	return " (" + address + ")"
}
