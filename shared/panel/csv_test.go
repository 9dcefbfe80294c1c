package panel

import (
	"encoding/csv"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"parley/shared/domain"
)

func TestOnlyTextThatASpreadsheetWouldChangeIsMarked(t *testing.T) {
	for _, text := range []string{
		"=1+1", "+SUM(A1)", "- a list", "@home", " =A1", "\t=A1", "\r\nA1", "\u200b=A1", "＝A1", "007", "1-5", "1/2", "50%", "$5", "(5)",
		"1e5", "12345678901234567890", "May 5", "5 September", "10:30 pm", "3월 5일", "true", "FALSE", "#N/A", "#DIV/0!",
	} {
		assert.Equal(t, "'"+text, asText(text))
	}
	for _, text := range []string{"", "Yes", "좋아요", "5 stars", "May", "a=b", "Too dear, at $5", "#1 for me", "truest"} {
		assert.Equal(t, text, asText(text))
	}
}

func TestAnExportThatFailsDoesNotParse(t *testing.T) {
	var file strings.Builder
	err := WriteCSV(&file, func(yield func(domain.Ask, error) bool) { yield(domain.Ask{}, io.ErrUnexpectedEOF) })
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	_, err = csv.NewReader(strings.NewReader(file.String())).ReadAll()
	assert.ErrorIs(t, err, csv.ErrQuote)
}

func TestNoFormulaBeginsWhereSemicolonsPartTheColumns(t *testing.T) {
	for text, want := range map[string]string{
		"\r\n=A1":                     "'\r\n'=A1",
		"fine;=1+1;":                  "fine;'=1+1;",
		"fine;\n=A1;@SUM(1)":          "fine;\n'=A1;'@SUM(1)",
		`fine; "-cmd|x!A0`:            `fine;' "-cmd|x!A0`,
		"Why:\n- cheap\n- quick; +ok": "Why:\n- cheap\n- quick; +ok",
	} {
		assert.Equal(t, want, asText(text))
	}
}
