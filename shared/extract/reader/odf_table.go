package reader

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// plainDigits matches a number as a cell shows it, without a unit, a prefix or zeros before it.
var plainDigits = regexp.MustCompile(`^[-−(]?(0|0[.,].*|[1-9#].*)?$`)

func (o *openDocument) readSheets(content element, into *flow) {
	for sheet := range content.named("table") {
		var rows table
		o.readRows(sheet, &rows)
		o.file.charge(rows.added)
		into.addSheet(sheet.attribute("name"), o.styles[sheet.attribute("style-name")].isHidden, &rows)
	}
}

func (o *openDocument) readRows(parent element, rows *table) {
	for child := range parent.children() {
		switch child.name {
		case "table-row":
			o.readRow(child, rows)
		case "table-header-rows", "table-rows", "table-row-group":
			o.readRows(child, rows)
		}
	}
}

// readRow never lays out the empty cells and rows that are repeated to the end of a sheet.
func (o *openDocument) readRow(row element, rows *table) {
	var cells []string
	var merged []mergedCell
	column, size := 0, 0
	for cell := range row.children() {
		if cell.name != "table-cell" && cell.name != "covered-table-cell" {
			continue
		}
		count := max(cell.number("number-columns-repeated"), 1)
		if text := o.cellText(cell); text != "" {
			if column+count > maxColumns {
				o.file.fail(errors.New("a cell is past the last column"))
				return
			}
			cells = append(cells, make([]string, column-len(cells))...)
			for range count {
				merged = append(merged, mergedCell{len(cells), cell.number("number-rows-spanned") - 1})
				cells = append(cells, text)
			}
			o.file.charge(len(text) * (count - 1))
			size += len(text) * count
		}
		column += count
	}
	count := max(row.number("number-rows-repeated"), 1)
	if len(cells) == 0 {
		rows.skip(count)
		return
	}
	o.file.charge((size + len(cells)*len(emptyCell)) * (count - 1))
	for ; count > 0 && o.file.err == nil; count-- {
		o.file.fail(rows.add(cells))
	}
	for _, cell := range merged {
		rows.mergeDown(cell.column, cell.rowsBelow)
	}
}

// cellText is empty for a covered cell, which may still hold what it had before the merge.
func (o *openDocument) cellText(cell element) string {
	if cell.name != "table-cell" {
		return ""
	}
	var mark string
	content := flow{plain: true}
	for child := range cell.children() {
		if child.name == "annotation" {
			mark = o.readComment(child)
		} else {
			o.readBlock(child, &content)
		}
	}
	shown := oneLine(content.markdown())
	if o.isSpreadsheet {
		return storedValue(cell, shown) + mark
	}
	return shown + mark
}

// storedValue gives a cell as one of XLSX is given: in full, and not as its locale shows it.
func storedValue(cell element, shown string) string {
	stored := cell.attribute("value")
	value, err := strconv.ParseFloat(stored, 64)
	switch kind := cell.attribute("value-type"); {
	case kind == "date":
		return cmp.Or(storedDate(cell.attribute("date-value")), shown)
	case kind == "time":
		length, err := time.ParseDuration(strings.ToLower(strings.Replace(cell.attribute("time-value"), "PT", "", 1)))
		if err == nil {
			return duration(length.Hours() / 24)
		}
	case kind == "boolean":
		return cmp.Or(strings.ToUpper(cell.attribute("boolean-value")), shown)
	case err != nil:
		_, expression, _ := strings.Cut(cell.attribute("formula"), ":")
		return cmp.Or(shown, cell.attribute("string-value"), expression)
	case kind == "percentage":
		return numberFormat{percent: true}.number(stored, value)
	case kind == "currency":
		return numberFormat{currency: cell.attribute("currency")}.number(stored, value)
	case plainDigits.MatchString(shown) && !strings.ContainsFunc(shown, isUnit):
		return numberFormat{}.number(stored, value)
	}
	return shown
}

// isUnit leaves out the E of 1.2E+10.
func isUnit(character rune) bool {
	return unicode.IsLetter(character) && character != 'E' || unicode.Is(unicode.Sc, character)
}
