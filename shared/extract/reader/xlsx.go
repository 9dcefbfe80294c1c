package reader

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// maxColumns is Excel's own limit.
const maxColumns = 16384

// workbook reads an XLSX file as a stream. It is not left to excelize, whose
// row iterator takes a damaged sheet for a short one, does not tell a date from
// text, and spills large sheets into temporary files that a killed process
// would leave behind.
type workbook struct {
	file     *office
	shared   []string
	formats  []numberFormat // by cell style
	from1904 bool
	// isUncalculated says that the formulas were left for a spreadsheet program to work out.
	isUncalculated bool
}

type sheetEntry struct {
	name     string
	isHidden bool
	part     relationship
}

func readXLSX(file *office, main string) string {
	book := &workbook{file: file}
	related := file.relationships(main)
	sheets := book.readIndex(main, byID(related))
	file.read(file.optional(targetOf(related, "sharedStrings")), func(root element) {
		for item := range root.named("si") {
			book.shared = append(book.shared, richText(item))
		}
	})
	file.read(targetOf(related, "styles"), book.readStyles)

	var whole flow
	size := 0
	for _, sheet := range sheets {
		if sheet.part.kind == "worksheet" {
			rows := book.readSheet(sheet.part.target, size)
			whole.addSheet(sheet.name, sheet.isHidden, &rows)
			size = rows.size
		}
	}
	return whole.markdown()
}

func (w *workbook) readIndex(main string, parts map[string]relationship) (sheets []sheetEntry) {
	w.file.read(main, func(root element) {
		for child := range root.children() {
			if child.name == "workbookPr" && child.attribute("date1904") != "" {
				w.from1904, _ = strconv.ParseBool(child.attribute("date1904"))
			}
			if child.name == "calcPr" {
				w.isUncalculated, _ = strconv.ParseBool(child.attribute("fullCalcOnLoad"))
			}
			for sheet := range child.named("sheet") {
				isHidden := sheet.attribute("state") == "hidden" || sheet.attribute("state") == "veryHidden"
				sheets = append(sheets, sheetEntry{name: sheet.attribute("name"), isHidden: isHidden, part: parts[sheet.attribute("id")]})
			}
		}
	})
	return sheets
}

func (w *workbook) readStyles(root element) {
	custom := map[int]numberFormat{}
	for list := range root.children() {
		for entry := range list.children() {
			id := entry.number("numFmtId")
			switch list.name {
			case "numFmts":
				custom[id] = parseNumberFormat(entry.attribute("formatCode"))
			case "cellXfs":
				format, ok := custom[id]
				if !ok {
					format = builtInFormat(id)
				}
				w.formats = append(w.formats, format)
			}
		}
	}
}

// mergedCell starts in a column, and reaches over so many rows below its own.
type mergedCell struct{ column, rowsBelow int }

// readSheet reads a sheet twice if it has cells that are merged downwards, as they are listed after its rows.
func (w *workbook) readSheet(part string, sizeSoFar int) table {
	rows := table{size: sizeSoFar}
	merged := map[int][]mergedCell{}
	inflated := w.file.inflated
	w.file.read(part, func(root element) {
		for child := range root.children() {
			switch child.name {
			case "sheetData":
				w.readRows(child, nil, &rows)
			case "mergeCells":
				for cell := range child.named("mergeCell") {
					first, last, _ := strings.Cut(cell.attribute("ref"), ":")
					if top := rowOf(first); rowOf(last) > top {
						merged[top] = append(merged[top], mergedCell{columnOf(first, 0), rowOf(last) - top})
					}
				}
			}
		}
	})
	if len(merged) == 0 {
		return rows
	}
	rows, w.file.inflated = table{size: sizeSoFar}, inflated
	w.file.read(part, func(root element) {
		for data := range root.named("sheetData") {
			w.readRows(data, merged, &rows)
		}
	})
	return rows
}

// readRows takes the merged cells by the number of their first row.
func (w *workbook) readRows(data element, merged map[int][]mergedCell, rows *table) {
	var cells []string
	last := 0
	for row := range data.named("row") {
		cells = cells[:0]
		column := -1
		for cell := range row.named("c") {
			if column = columnOf(cell.attribute("r"), column+1); column >= maxColumns {
				w.file.fail(errors.New("a cell is past the last column"))
				return
			}
			if value := w.cellValue(cell); value != "" {
				cells = append(cells, make([]string, max(0, column+1-len(cells)))...)
				cells[column] = value
			}
		}
		number := max(row.number("r"), last+1)
		rows.skip(number - last - 1)
		w.file.fail(rows.add(cells))
		for _, cell := range merged[number] {
			rows.mergeDown(cell.column, cell.rowsBelow)
		}
		last = number
	}
}

// rowOf is 7 for "C7", and 0 for what is no reference.
func rowOf(reference string) int {
	row, _ := strconv.Atoi(strings.TrimLeftFunc(reference, func(character rune) bool { return character < '0' || character > '9' }))
	return row
}

// columnOf is 2 for "C7". A cell may leave its place out, and then is the next one.
func columnOf(reference string, next int) int {
	column := 0
	for _, letter := range strings.ToUpper(reference) {
		if letter < 'A' || letter > 'Z' || column > maxColumns {
			break
		}
		column = column*26 + int(letter-'A') + 1
	}
	if column == 0 {
		return next
	}
	return column - 1
}

func (w *workbook) cellValue(cell element) string {
	var value, formula string
	isTextResult := false
	for child := range cell.children() {
		switch child.name {
		case "v":
			value, isTextResult = child.text(), cell.attribute("t") == "str"
		case "is":
			return richText(child)
		case "f":
			formula = child.text()
		}
	}
	// Programs that write workbooks often store a formula with no result, or with 0 in its place.
	if value == "" || value == "0" && formula != "" && !isTextResult && w.isUncalculated {
		if formula != "" && !isTextResult {
			return "=" + formula
		}
		return ""
	}
	switch cell.attribute("t") {
	case "s":
		index, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || index < 0 || index >= len(w.shared) {
			w.file.fail(errors.New("no such shared string"))
			return ""
		}
		return w.shared[index]
	case "b":
		if truth, _ := strconv.ParseBool(value); truth {
			return "TRUE"
		}
		return "FALSE"
	case "d":
		return storedDate(strings.TrimSuffix(value, "Z"))
	case "", "n":
		var format numberFormat
		if style := cell.number("s"); style >= 0 && style < len(w.formats) {
			format = w.formats[style]
		}
		return format.show(value, w.from1904)
	default:
		return unescapeCell(value)
	}
}

// richText joins a string's runs, without the pronunciation guides of Japanese workbooks.
func richText(item element) string {
	var text strings.Builder
	var style runStyle
	for child := range item.children() {
		switch child.name {
		case "rPr":
			style = readRunStyle(child.children(), runStyle{}, nil)
		case "t":
			text.WriteString(style.apply(unescapeCell(child.text())))
		case "r":
			text.WriteString(richText(child))
		}
	}
	return text.String()
}

// cellEscape is how Excel stores a control character, or an underscore that would look like one.
var cellEscape = regexp.MustCompile(`_x00([01][0-9A-Fa-f]|5[Ff])_`)

func unescapeCell(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return cellEscape.ReplaceAllStringFunc(text, func(escape string) string {
		if strings.EqualFold(escape, "_x005F_") {
			return "_"
		}
		return "\n"
	})
}
