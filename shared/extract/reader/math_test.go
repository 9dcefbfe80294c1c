package reader

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"parley/shared/extract/sample"
)

func officeFormulas() map[string]string {
	term := func(tag, text string) string {
		return "<m:" + tag + "><m:r><m:t>" + text + "</m:t></m:r></m:" + tag + ">"
	}
	row := func(first, second string) string { return "<m:mr>" + term("e", first) + term("e", second) + "</m:mr>" }
	return map[string]string{
		`\frac{3}{4}`:       "<m:f>" + term("num", "3") + term("den", "4") + "</m:f>",
		`{5 \atop 2}`:       `<m:f><m:fPr><m:type m:val="noBar"/></m:fPr>` + term("num", "5") + term("den", "2") + "</m:f>",
		`(a+b)^{2}`:         "<m:sSup><m:e><m:d>" + term("e", "a+b") + "</m:d></m:e>" + term("sup", "2") + "</m:sSup>",
		`{a+b}_{1}^{2}`:     "<m:sSubSup>" + term("e", "a+b") + term("sub", "1") + term("sup", "2") + "</m:sSubSup>",
		`2\,10^{5}`:         "<m:r><m:t>2</m:t></m:r><m:sSup>" + term("e", "10") + term("sup", "5") + "</m:sSup>",
		`\sqrt{49}`:         "<m:rad><m:deg/>" + term("e", "49") + "</m:rad>",
		`\sqrt[3]{8}`:       "<m:rad>" + term("deg", "3") + term("e", "8") + "</m:rad>",
		`\sum_{k=1}^{5}{k}`: `<m:nary><m:naryPr><m:chr m:val="∑"/></m:naryPr>` + term("sub", "k=1") + term("sup", "5") + term("e", "k") + "</m:nary>",
		`\int{x}`:           "<m:nary>" + term("e", "x") + "</m:nary>",
		`\{1|2`:             `<m:d><m:dPr><m:begChr m:val="{"/><m:endChr m:val=""/></m:dPr>` + term("e", "1") + term("e", "2") + "</m:d>",
		`\sin{x}`:           "<m:func>" + term("fName", "sin") + term("e", "x") + "</m:func>",
		`\overline{3}5\%`:   `<m:bar><m:barPr><m:pos m:val="top"/></m:barPr>` + term("e", "3") + "</m:bar><w:del><m:r><m:t>9</m:t></m:r></w:del><m:r><m:t>5%</m:t></m:r>",
		`\begin{matrix}1 & 2 \\ 3 & 4\end{matrix}`: "<m:m>" + row("1", "2") + row("3", "4") + "</m:m>",
	}
}

func TestOfficeEquationsBecomeLaTeX(t *testing.T) {
	for want, source := range officeFormulas() {
		equation := "<m:oMath>" + source + "</m:oMath>"
		assert.Equal(t, "Is $"+want+"$", textOf(t, "", sample.DOCX("<w:p>"+run("Is ")+equation+"</w:p>", nil)))
		slide := sample.Slide{Shapes: sample.Shape("", "<a:p><a14:m><m:oMathPara>"+equation+"</m:oMathPara></a14:m></a:p>")}
		assert.Equal(t, "$$"+want+"$$", textOf(t, "", sample.PPTX(slide)))
	}
}

func mathMLFormulas() map[string]string {
	return map[string]string{
		`\frac{3}{4}`:   "<mfrac><mn>3</mn><mn>4</mn></mfrac>",
		`\sqrt{4+9}`:    "<msqrt><mn>4</mn><mo>+</mo><mn>9</mn></msqrt>",
		`\sqrt[3]{8}`:   "<mroot><mn>8</mn><mn>3</mn></mroot>",
		`2\,10^{5}`:     "<mn>2</mn><mo>&#x2062;</mo><msup><mn>10</mn><mn>5</mn></msup>",
		`{x^{2}}^{3}`:   "<msup><msup><mi>x</mi><mn>2</mn></msup><mn>3</mn></msup>",
		`\sum_{k}^{5}k`: "<munderover><mo>∑</mo><mi>k</mi><mn>5</mn></munderover><mi>k</mi>",
		`\sin x`:        "<mi>sin</mi><mo>&#x2061;</mo><mi>x</mi>",
		`[1;2)`:         `<mfenced open="[" separators=";"><mn>1</mn><mn>2</mn></mfenced>`,
		`{}_{6}^{14}C`:  "<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>",
		`\vec{v}<1`:     "<semantics><mrow><mover><mi>v</mi><mo>→</mo></mover><mo>&lt;</mo><mn>1</mn></mrow><annotation>vec v</annotation></semantics>",
		`\begin{matrix}1 & 2 \\ 3 & 4\end{matrix}`: "<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr><mtr><mtd><mn>3</mn></mtd><mtd><mn>4</mn></mtd></mtr></mtable>",
	}
}

func TestMathMLBecomesLaTeX(t *testing.T) {
	for want, source := range mathMLFormulas() {
		assert.Equal(t, "Is $"+want+"$ so", textOf(t, "a.html", []byte("<p>Is <math>"+source+"</math> so")))
		body := `<text:p>Is <draw:frame><draw:object xlink:href="./Object 1"/><svg:desc>formula</svg:desc></draw:frame> so</text:p>`
		assert.Equal(t, "Is $"+want+"$ so", textOf(t, "", sample.OpenDocument("text", "", body, map[string]string{"Object 1/content.xml": "<math>" + source + "</math>"})))
	}
}

func TestATypesetFormulaIsGivenOnce(t *testing.T) {
	const (
		fraction  = "<mfrac><mn>3</mn><mn>4</mn></mfrac>"
		annotated = "<math><semantics>" + fraction + `<annotation encoding="application/x-tex">\frac{3}{4}</annotation></semantics></math>`
		looks     = `<span class="katex-html"><span class="vlist"><span>4</span><span>3</span></span></span>`
	)
	for name, source := range map[string]string{
		"KaTeX":     `<span class="katex"><span class="katex-mathml">` + annotated + "</span>" + looks + "</span>",
		"MediaWiki": `<span class="mwe-math-element"><span style="display: none">` + annotated + `</span><img alt="\frac{3}{4}"></span>`,
		"MathJax 2": `<span class="MathJax_Preview">3/4</span><span class="MathJax"><nobr>34</nobr><math>` + fraction + `</math></span><script type="math/tex">\frac{3}{4}</script>`,
		"MathJax 3": `<mjx-container class="MathJax"><mjx-math>34</mjx-math><mjx-assistive-mml><math>` + fraction + "</math></mjx-assistive-mml></mjx-container>",
		"XHTML":     "<m:math><m:mfrac><m:mn>3</m:mn><m:mn>4</m:mn></m:mfrac></m:math>",
	} {
		assert.Equal(t, `Give $\frac{3}{4}$ of it`, textOf(t, "a.html", []byte("<p>Give "+source+" of it</p>")), name)
	}
	assert.Equal(t, unreadFormula, textOf(t, "a.html", []byte(`<p><span class="katex">`+looks+"</span>")))
}

func TestRaisedAndLoweredTextKeepsItsValue(t *testing.T) {
	page := "<p>2<sup>n+1</sup> 10<sup>2.5</sup> 10<sup>-3</sup> 101<sub>2</sub> x<sub>i</sub> 1<sup>st</sup> fact<sup>[1]</sup>"
	assert.Equal(t, "2^{n+1} 10^{2.5} 10⁻³ 101₂ x_{i} 1st fact[1]", textOf(t, "a.html", []byte(page)))
	cell := `<row><c t="inlineStr"><is><r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>5</t></r></is></c></row>`
	assert.Contains(t, textOf(t, "", rawWorkbook(cell, "")), "| 10⁵ |")
}

func FuzzOfficeMath(f *testing.F) {
	for _, source := range officeFormulas() {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		checkOfficeFile(t, sample.DOCX("<w:p><m:oMath>"+source+"</m:oMath></w:p>", nil))
	})
}

func FuzzHTML(f *testing.F) {
	for _, source := range mathMLFormulas() {
		f.Add("<math>" + source + "</math>")
	}
	f.Add(`<script></script><div id="app"></div><table><tr><th rowspan="0" colspan="2">a<td><table><tr><td>b</table><tr><td><ul><li>c</table>`)
	f.Fuzz(func(t *testing.T, page string) {
		if document, err := readHTML(page, ""); err == nil && utf8.ValidString(page) {
			assert.True(t, utf8.ValidString(document.Pages[0].Text))
		}
	})
}

func TestAPageIsNoFormulaForMentioningMathJaxInAClass(t *testing.T) {
	for _, class := range []string{"hasMathJax", "post no-MathJax", "MathJax-enabled"} {
		page := `<html><body><div class="` + class + `"><p>The area is <math><mi>a</mi></math> at most.</p></div></body></html>`
		assert.Equal(t, "The area is $a$ at most.", textOf(t, "a.html", []byte(page)), class)
	}
}
