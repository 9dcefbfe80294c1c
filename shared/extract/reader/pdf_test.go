package reader

import (
	"bytes"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/extract"
	"parley/shared/extract/sample"
)

// column writes lines downwards from a place.
func column(x, y int, texts ...string) string {
	var operators strings.Builder
	for index, text := range texts {
		fmt.Fprintf(&operators, "BT /F1 10 Tf %d %d Td (%s) Tj ET\n", x, y-14*index, text)
	}
	return operators.String()
}

// TestPDF shares one Reader, since starting the engine is the dear part.
func TestPDF(t *testing.T) {
	reader := New()
	read := func(t *testing.T, pages ...sample.PDFPage) []extract.Page {
		t.Helper()
		document, err := reader.Extract(t.Context(), extract.File{Bytes: sample.PDF(pages...)})
		require.NoError(t, err)
		require.Len(t, document.Pages, len(pages))
		return document.Pages
	}

	t.Run("numbers pages and renders only the scanned ones", func(t *testing.T) {
		pages := read(t,
			sample.PDFPage{Lines: []string{"First page"}},
			sample.PDFPage{Scanned: true},
			sample.PDFPage{},
			sample.PDFPage{Scanned: true, Lines: []string{"Received 5 March"}},
			sample.PDFPage{Operators: "1 g 0 0 99 99 re f"},
			sample.PDFPage{Operators: "q 612 0 0 792 0 0 cm /Scan Do Q", Lines: []string{"A", "slide", "on", "a", "backdrop"}},
		)
		assert.Equal(t, extract.Page{Number: 1, Text: "First page"}, pages[0])
		scan := pixelsOf(t, pages[1].Scan)
		assert.Equal(t, image.Pt(1546, 2000), scan.Bounds().Size())
		assert.Greater(t, brightness(scan, 5, 5), 235)
		assert.Less(t, brightness(scan, 770, 400), 60)
		assert.Equal(t, extract.Page{Number: 3}, pages[2])
		assert.Equal(t, "Received 5 March", pages[3].Text)
		assert.NotNil(t, pages[3].Scan)
		assert.Nil(t, pages[4].Scan)
		assert.Nil(t, pages[5].Scan)
	})

	t.Run("says which scans are past the cap", func(t *testing.T) {
		// Narrow pages render quickly.
		file := sample.PDF(slices.Repeat([]sample.PDFPage{{Operators: "0 0 3 99 re f"}}, maxScans+1)...)
		document, err := reader.Extract(t.Context(), extract.File{Bytes: bytes.ReplaceAll(file, []byte("612 792"), []byte("006 792"))})
		require.NoError(t, err)
		assert.NotNil(t, document.Pages[maxScans-1].Scan)
		assert.Nil(t, document.Pages[maxScans].Scan)
		assert.Contains(t, document.Pages[maxScans].Text, "only the first 40 scanned pages")
	})

	left := []string{"The harbour ledger was checked by", "the clerk on the morning after the", "storm had blown itself out at last."}
	for name, test := range map[string]struct {
		page sample.PDFPage
		want string
	}{
		"keeps prose apart from a column beside it": {
			sample.PDFPage{Operators: column(56, 700, left...) + column(320, 700, "10", "20", "30")},
			lines(lines(left...), "10", "20", "30"),
		},
		"keeps two addresses apart": {
			sample.PDFPage{Operators: column(56, 700, "From:", "Mill Ltd", "1 Quay Road") + column(320, 700, "To:", "Forge Ltd", "2 Hill Lane")},
			lines("From:", "Mill Ltd", "1 Quay Road", "To:", "Forge Ltd", "2 Hill Lane"),
		},
		"rejoins a table written by column": {
			sample.PDFPage{Operators: column(320, 700, "Price", "1.50", "2.75", "3.00") + column(56, 700, "Item", "Tea", "Jam", "Ham")},
			lines("| Item | Price |", "| --- | --- |", "| Tea | 1.50 |", "| Jam | 2.75 |", "| Ham | 3.00 |"),
		},
		"rejoins labels and values": {
			sample.PDFPage{Operators: column(56, 700, "Ship:", "Port:", "Cargo:") + column(200, 700, "Heron", "Leith", "Timber")},
			lines("Ship: Heron", "Port: Leith", "Cargo: Timber"),
		},
		"mends words broken at line ends": {
			sample.PDFPage{Lines: []string{"A well-known and becom-", "ing hat, well-", "known to Anglo-", "Saxons as BUYER or BUY-", "ER"}},
			"A well-known and becoming hat, well-known to Anglo-Saxons as BUYER or BUYER",
		},
		"keeps the hyphens of addresses": {
			sample.PDFPage{Lines: []string{"Write to front-", "desk@example.com or see example.com/price-", "list today"}},
			"Write to front-desk@example.com or see example.com/price-list today",
		},
		"keeps raised digits out of a number": {
			sample.PDFPage{Operators: "BT /F1 12 Tf 56 700 Td (106 is not 10) Tj /F1 8 Tf 4 Ts (6) Tj ET"},
			"106 is not 10⁶",
		},
		"reads answers and comments": {
			sample.PDFPage{Lines: []string{"Form"}, Annotations: []string{
				"<< /Subtype /Widget /Rect [0 0 9 9] /FT /Tx /T (f1) /TU (Town) /V (Leith) >>",
				"<< /Subtype /Widget /Rect [0 0 9 9] /FT /Tx /T (Street) >>",
				"<< /Subtype /Text /Rect [0 0 9 9] /Contents (Check this) >>",
			}},
			lines("Form", "", "Town: Leith", "[Comment: Check this]"),
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, test.want, read(t, test.page)[0].Text) })
	}

	t.Run("reads a page in order however it is turned", func(t *testing.T) {
		upright := sample.PDFPage{Lines: left}
		landscape := sample.PDFPage{Operators: "0 1 -1 0 612 0 cm " + column(56, 500, left...)}
		for _, degrees := range []int{90, 180, 270} {
			upright.Rotate = degrees
			assert.Equal(t, lines(left...), read(t, upright)[0].Text, degrees)
		}
		landscape.Rotate = 90
		assert.Equal(t, lines(left...), read(t, landscape)[0].Text)
	})

	t.Run("names the cause of a refusal", func(t *testing.T) {
		key := "<" + strings.Repeat("ab", 32) + ">"
		lock := "/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O " + key + " /U " + key + " >> /Root"
		for want, data := range map[string][]byte{
			"locked with a password": bytes.Replace(sample.PDF(sample.PDFPage{}), []byte("/Root"), []byte(lock), 1),
			"damaged":                []byte("%PDF-1.7\nand nothing more"),
			"5001 pages":             sample.PDF(make([]sample.PDFPage, maxPages+1)...),
		} {
			assert.Contains(t, refusalOf(t, reader, extract.File{Bytes: data}), want)
		}
	})
}

func TestGlyphsBecomeCharacters(t *testing.T) {
	assert.Equal(t, "office\n文", normalizePDFText("o\ufb03ce\r\n\u2f42"))
	assert.True(t, isGarbage(strings.Repeat("\ue001\x03 a", 20)))
	assert.False(t, isGarbage(strings.Repeat("\uf0b7 A bullet point\n", 20)))
}

func TestCacheFolderMustBePrivate(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "cache")
	assert.True(t, claimFolder(folder))
	require.NoError(t, os.Symlink(folder, folder+"-link"))
	assert.False(t, claimFolder(folder+"-link"))
	require.NoError(t, os.Chmod(folder, 0o777))
	assert.False(t, claimFolder(folder))
}
