package reader

import (
	"fmt"
	"testing"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/domain"
	"parley/shared/extract"
	"parley/shared/extract/sample"
)

func run(text string) string { return "<w:r><w:t>" + text + "</w:t></w:r>" }
func p(text string) string   { return "<w:p>" + run(text) + "</w:p>" }

func styled(properties, text string) string {
	return "<w:p><w:pPr>" + properties + "</w:pPr>" + run(text) + "</w:p>"
}

func item(list, level int, text string) string {
	return styled(fmt.Sprintf(`<w:numPr><w:ilvl w:val="%d"/><w:numId w:val="%d"/></w:numPr>`, level, list), text)
}

func looking(properties, text string) string {
	return "<w:r><w:rPr>" + properties + "</w:rPr><w:t>" + text + "</w:t></w:r>"
}

func complexField(control, code, result string) string {
	return `<w:r><w:fldChar w:fldCharType="begin"><w:ffData>` + control + "</w:ffData></w:fldChar></w:r><w:r><w:instrText>" + code +
		`</w:instrText></w:r><w:r><w:fldChar w:fldCharType="separate"/></w:r>` + run(result) + `<w:r><w:fldChar w:fldCharType="end"/></w:r>`
}

func cell(content string) string { return "<w:tc>" + content + "</w:tc>" }

func wordParts() map[string]string {
	level := func(depth int, format, pattern string) string {
		return fmt.Sprintf(`<w:lvl w:ilvl="%d"><w:start w:val="1"/><w:numFmt w:val=%q/><w:lvlText w:val="%s"/></w:lvl>`, depth, format, pattern)
	}
	return map[string]string{
		"styles": `<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>
			<w:style w:styleId="Clause"><w:basedOn w:val="berschrift2"/><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>
			<w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>`,
		"numbering": `<w:abstractNum w:abstractNumId="0">` + level(0, "decimal", "%1.") + level(1, "lowerLetter", "%1(%2)") + level(2, "lowerRoman", "%3)") +
			`</w:abstractNum><w:abstractNum w:abstractNumId="1">` + level(0, "bullet", "o") + `</w:abstractNum>
			<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="1"/></w:num>
			<w:num w:numId="3"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num>`,
	}
}

func wordBodies() map[string]struct{ body, want string } {
	box := "<w:txbxContent>" + p("Boxed") + "</w:txbxContent>"
	return map[string]struct{ body, want string }{
		"headings": {
			styled(`<w:pStyle w:val="berschrift2"/>`, "Teil") + styled(`<w:pStyle w:val="Clause"/>`, "Term") + styled(`<w:pStyle w:val="Loop"/>`, "Text"),
			"## Teil\n\n## 1. Term\n\nText",
		},
		"lists": {
			item(1, 0, "a") + item(1, 1, "b") + item(1, 1, "c") + item(1, 2, "d") + item(2, 0, "e") + item(1, 0, "f") + item(1, 1, "g") + item(3, 0, "h"),
			lines("1. a", "    1(a) b", "    1(b) c", "        i) d", "- e", "2. f", "    2(a) g", "7. h"),
		},
		"tables": {
			"<w:tbl><w:tr>" + cell(`<w:tcPr><w:gridSpan w:val="2"/></w:tcPr>`+p("Wide")) + cell(p("C")) + "</w:tr>" +
				"<w:tr><w:trPr><w:del/></w:trPr>" + cell(p("gone")) + "</w:tr>" +
				"<w:tr>" + cell(p("a")+p("b")) + cell(p("x|y")) + cell("<w:tbl><w:tr>"+cell(p("1"))+cell(p("2"))+"</w:tr></w:tbl>") + "</w:tr></w:tbl>",
			lines("| Wide |  | C |", "| --- | --- | --- |", `| a b | x\|y | 1, 2 |`),
		},
		"text box": {
			"<w:p>" + run("Before") + "<w:r><mc:AlternateContent><mc:Choice><w:drawing>" + box + "</w:drawing></mc:Choice><mc:Fallback><w:pict>" +
				box + "</w:pict></mc:Fallback></mc:AlternateContent></w:r>" + run(" after") + "</w:p>",
			"Before after\n\nBoxed",
		},
		"tracked changes": {
			`<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>` + run("Pay ") + "<w:del>" + run("ten") + "</w:del><w:ins>" + run("two") + "</w:ins></w:p>" +
				"<w:p><w:moveFrom>" + run(" soon") + "</w:moveFrom>" + run(" now") + "</w:p>" +
				styled(`<w:pPrChange><w:pPr><w:pStyle w:val="berschrift2"/></w:pPr></w:pPrChange>`, "Plain"),
			"Pay two now\n\nPlain",
		},
		"runs": {
			`<w:sdt><w:sdtContent><w:p><w:hyperlink r:id="hyperlink">` + run("Terms") + `</w:hyperlink><w:r><w:instrText>PAGE</w:instrText><w:tab/><w:t>10</w:t></w:r>` +
				`<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>6</w:t></w:r><w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>` +
				`<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r></w:p></w:sdtContent></w:sdt>`,
			"Terms (https://example.com/terms)\t10⁶☒",
		},
		"cells merged downwards": {
			"<w:tbl><w:tr>" + cell(p("Tea")) + cell(`<w:tcPr><w:vMerge w:val="restart"/></w:tcPr>`+p("10")) + "</w:tr>" +
				"<w:tr>" + cell(p("Jam")) + cell("<w:tcPr><w:vMerge/></w:tcPr><w:p/>") + "</w:tr></w:tbl>",
			lines("| Tea | 10 |", "| --- | --- |", "| Jam | 10 |"),
		},
		"looks that carry meaning": {
			"<w:p>" + looking("<w:strike/>", "100") + run("80, 10") + looking(`<w:vertAlign w:val="superscript"/>`, "-3") + run(" m") +
				looking(`<w:position w:val="8"/><w:sz w:val="19"/>`, "2") + looking(`<w:position w:val="2"/>`, " 5") +
				looking(`<w:rFonts w:ascii="Symbol"/>`, "\uf06d") + run("g") + `<w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r></w:p>`,
			"~~100~~80, 10⁻³ m² 5μg≤",
		},
		"fields": {
			"<w:p>" + complexField("", `HYPERLINK "https://example.com/a" \o "tip"`, "Site") +
				complexField("<w:checkBox><w:default w:val='0'/><w:checked/></w:checkBox>", "FORMCHECKBOX", "") +
				complexField("<w:checkBox><w:default w:val='0'/></w:checkBox>", "FORMCHECKBOX", "") +
				complexField("<w:ddList><w:result w:val='1'/><w:listEntry w:val='Small'/><w:listEntry w:val='Large'/></w:ddList>", "FORMDROPDOWN", "") + "</w:p>",
			"Site (https://example.com/a)☒☐Large",
		},
		"equation": {
			"<w:p><m:oMath><m:f><m:num>" + run("1") + "</m:num><m:den>" + run("2") + "</m:den></m:f></m:oMath></w:p>",
			`$\frac{1}{2}$`,
		},
	}
}

func TestWordBecomesMarkdown(t *testing.T) {
	for name, test := range wordBodies() {
		t.Run(name, func(t *testing.T) { assert.Equal(t, test.want, textOf(t, "", sample.DOCX(test.body, wordParts()))) })
	}
}

func TestNotesAndMarginsSurroundTheBody(t *testing.T) {
	body := `<w:p><w:r><w:t>Claim</w:t><w:footnoteReference w:id="2"/><w:endnoteReference w:id="2"/><w:commentReference w:id="0"/></w:r></w:p>`
	file := sample.DOCX(body, map[string]string{
		"header":    p("Draft"),
		"footer":    p("- 2 -"),
		"footnotes": `<w:footnote w:type="continuationNotice" w:id="1">` + p("continued") + `</w:footnote><w:footnote w:id="2">` + p("Below") + "</w:footnote>",
		"endnotes":  `<w:endnote w:id="2">` + p("Last") + "</w:endnote>",
		"comments":  `<w:comment w:id="0" w:author="Editor">` + p("Sure?") + "</w:comment>",
	})
	assert.Equal(t, "Draft\n\nClaim[^2][^endnote-2][^comment-0]\n\n[^2]: Below\n\n[^endnote-2]: Last\n\n[^comment-0]: Editor: Sure?", textOf(t, "", file))
}

// checkOfficeFile goes round Extract, which would hide a panic.
func checkOfficeFile(t *testing.T, data []byte) {
	document, err := readOffice(data, mimetype.Lookup("application/zip"))
	if err != nil {
		require.NotEqual(t, domain.CodeInternal, domain.AsError(err).Code)
		return
	}
	for _, page := range document.Pages {
		assert.True(t, utf8.ValidString(page.Text))
	}
}

func FuzzDOCX(f *testing.F) {
	for _, test := range wordBodies() {
		f.Add(test.body, wordParts()["styles"], wordParts()["numbering"])
	}
	f.Fuzz(func(t *testing.T, body, styles, numbering string) {
		checkOfficeFile(t, sample.DOCX(body, map[string]string{"styles": styles, "numbering": numbering}))
	})
}

func TestContentThatWordHasYetToConvertIsNotLeftOutInSilence(t *testing.T) {
	const chunk = `<w:altChunk id="html"/>`
	assert.Equal(t, lines("Before", "", unconvertedNote, "", "After"), textOf(t, "a.docx", sample.DOCX(p("Before")+chunk+p("After"), nil)))
	assert.Contains(t, refusalOf(t, New(), extract.File{Bytes: sample.DOCX(chunk+chunk+"<w:p/>", nil)}), "open it in Word and save it again")
}

func TestACharacterStyleCountsAsTheRunsOwnLooks(t *testing.T) {
	styles := `<w:style w:styleId="Power"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>` +
		`<w:style w:styleId="Exponent"><w:basedOn w:val="Power"/><w:rPr><w:b/></w:rPr></w:style>` +
		`<w:style w:styleId="Void"><w:rPr><w:strike/></w:rPr></w:style>` +
		`<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>`
	for properties, want := range map[string]string{
		`<w:rStyle w:val="Power"/>`:                                "10⁵",
		`<w:rStyle w:val="Exponent"/>`:                             "10⁵",
		`<w:rStyle w:val="Power"/><w:vertAlign w:val="baseline"/>`: "105",
		`<w:rStyle w:val="Void"/>`:                                 "10~~5~~",
		`<w:rStyle w:val="Void"/><w:strike w:val="0"/>`:            "105",
		`<w:rStyle w:val="Secret"/>`:                               "10",
		`<w:position w:val="8"/><w:vertAlign w:val="baseline"/>`:   "10⁵",
		`<w:strike/><w:dstrike w:val="0"/>`:                        "10~~5~~",
	} {
		body := `<w:p><w:r><w:t>10</w:t></w:r><w:r><w:rPr>` + properties + `</w:rPr><w:t>5</w:t></w:r></w:p>`
		assert.Equal(t, want, textOf(t, "a.docx", sample.DOCX(body, map[string]string{"styles": styles})), properties)
	}
}

func TestAParagraphStyleGivesItsRunsTheirLooks(t *testing.T) {
	styles := `<w:style w:styleId="Power"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>` +
		`<w:style w:styleId="Void"><w:rPr><w:strike/></w:rPr></w:style>` +
		`<w:style w:styleId="Repealed"><w:basedOn w:val="Void"/></w:style>` +
		`<w:style w:styleId="Twice"><w:rPr><w:dstrike/></w:rPr></w:style>` +
		`<w:style w:styleId="Nudged"><w:rPr><w:position w:val="8"/></w:rPr></w:style>` +
		`<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>`
	for _, test := range []struct{ style, properties, want string }{
		{"Power", "", "¹⁵"},
		{"Power", `<w:vertAlign w:val="baseline"/>`, "¹5"},
		{"Power", `<w:rStyle w:val="Void"/>`, "¹~~⁵~~"},
		{"Repealed", `<w:strike w:val="0"/>`, "~~1~~5"},
		{"Repealed", `<w:rStyle w:val="Void"/>`, "~~1~~5"},
		{"Twice", `<w:dstrike w:val="0"/>`, "~~1~~5"},
		{"Secret", `<w:vanish w:val="0"/>`, "5"},
		{"Nudged", "", "15"},
	} {
		body := `<w:p><w:pPr><w:pStyle w:val="` + test.style + `"/></w:pPr>` + run("1") + looking(test.properties, "5") + "</w:p>"
		assert.Equal(t, test.want, textOf(t, "a.docx", sample.DOCX(body, map[string]string{"styles": styles})), test)
	}
}

func TestAStyleMayBeBasedOnOneThatIsDefinedLater(t *testing.T) {
	styles := `<w:style w:styleId="Aside"><w:basedOn w:val="Note"/></w:style>` +
		`<w:style w:styleId="Shown"><w:basedOn w:val="Note"/><w:rPr><w:vanish w:val="0"/></w:rPr></w:style>` +
		`<w:style w:styleId="Note"><w:basedOn w:val="Secret"/></w:style>` +
		`<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>` +
		`<w:style w:styleId="Loop"><w:basedOn w:val="Loop"/><w:rPr><w:strike/></w:rPr></w:style>`
	for style, want := range map[string]string{"Aside": "10", "Shown": "105", "Loop": "10~~5~~"} {
		body := "<w:p>" + run("10") + looking(`<w:rStyle w:val="`+style+`"/>`, "5") + "</w:p>"
		assert.Equal(t, want, textOf(t, "a.docx", sample.DOCX(body, map[string]string{"styles": styles})), style)
	}
}
