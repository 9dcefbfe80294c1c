package panel

import (
	"encoding/csv"
	"io"
	"iter"
	"regexp"
	"strconv"
	"time"

	"parley/shared/domain"
)

// byteOrderMark makes Excel read UTF-8, and not the machine's own code page.
const byteOrderMark = "\uFEFF"

// cutShort ends a file whose asks could not all be read. Its quote is never closed, so no parser takes the file for whole.
const cutShort = `"The export failed here; try again`

// WriteCSV writes a row for each answer, in each group that its spark is in.
func WriteCSV(w io.Writer, asks iter.Seq2[domain.Ask, error]) error {
	if _, err := io.WriteString(w, byteOrderMark); err != nil {
		return err
	}
	file := csv.NewWriter(w)
	file.UseCRLF = true
	header := []string{"ask", "askedAt", "question", "type", "group", "sparkId", "spark", "discipline", "value", "theme", "message"}
	if err := file.WriteAll([][]string{header}); err != nil {
		return err
	}
	for ask, err := range asks {
		if err != nil {
			_, _ = io.WriteString(w, cutShort) // the first failure is the one to report
			return err
		}
		if err := file.WriteAll(rowsOf(ask)); err != nil {
			return err
		}
	}
	return nil
}

func rowsOf(ask domain.Ask) (rows [][]string) {
	number, askedAt, question := strconv.FormatInt(ask.Number, 10), ask.CreatedAt.UTC().Format(time.DateTime), asText(ask.Question.Text)
	for _, figures := range FiguresOf(ask) {
		for _, answer := range figures.Answers {
			value := answer.Value
			if ask.Question.Type != domain.QuestionScale {
				value = asText(value)
			}
			rows = append(rows, []string{
				number, askedAt, question, string(ask.Question.Type), asText(figures.Group.Name),
				answer.SparkID, asText(answer.SparkName), asText(answer.Discipline), value, asText(answer.Theme), asText(answer.Reasons),
			})
		}
	}
	return rows
}

const month = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?`

// notInWords is what may stand beside the digits of a number, a date or a time.
const notInWords = `([^\pL]|` + month + `|[ap]m|e|[년월일시분초年月日時分秒])*`

var (
	// formula includes the full-width signs, which Excel takes for the usual ones in East Asia.
	formula = regexp.MustCompile(`^([\t\r\n]|[\s\pZ\pC]*[=+\-@＝＋－＠])`)
	// innerFormula begins a cell where Excel expects semicolons between columns, and so ignores our quotes.
	// A list's "- item" can call nothing, and is left alone.
	innerFormula = regexp.MustCompile(`([;\r\n])([\t\pZ"]*(?:[=＝]|[+\-@＋－＠][^;\r\n]*[(|]))`)
	// converted is what a spreadsheet reads as a number, a date, a truth value or an error: 007, 1-5, May 5, TRUE, #N/A.
	converted = regexp.MustCompile(`(?i)^(` + notInWords + `\p{Nd}` + notInWords + `|\s*(true|false)\s*|#[a-z/0]+[!?]?)$`)
)

// asText puts an apostrophe before a text that a spreadsheet would run or change. Quotes do not prevent that.
func asText(text string) string {
	text = innerFormula.ReplaceAllString(text, "$1'$2")
	if formula.MatchString(text) || converted.MatchString(text) {
		return "'" + text
	}
	return text
}
