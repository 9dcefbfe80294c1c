package reader

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-shiori/dom"
	"golang.org/x/net/html"
)

// replaceFormulas puts each formula's LaTeX in its place, once. KaTeX, MathJax
// and MediaWiki each store several copies: the source, MathML, and the looks.
func replaceFormulas(parent *html.Node) {
	for node := parent.FirstChild; node != nil; node = node.NextSibling {
		if node.Type != html.ElementNode {
			continue
		}
		text, isFormula := formulaAt(node)
		if !isFormula {
			replaceFormulas(node)
			continue
		}
		*node = html.Node{Type: html.TextNode, Data: text, Parent: parent, PrevSibling: node.PrevSibling, NextSibling: node.NextSibling}
	}
}

func formulaAt(node *html.Node) (text string, isFormula bool) {
	switch {
	case localName(node) == "math":
		return formula(mathMLSource(node), dom.GetAttribute(node, "display") == "block"), true
	case isTeXScript(node):
		return formula(dom.TextContent(node), strings.Contains(dom.GetAttribute(node, "type"), "mode=display")), true
	case isMathJaxCopy(node):
		// MathJax 2 leaves the source in a script after its copies.
		next := dom.NextElementSibling(node)
		if next != nil && isMathJaxCopy(next) {
			next = dom.NextElementSibling(next)
		}
		if next != nil && isTeXScript(next) || hasClass(node, "MathJax_Preview") {
			return "", true
		}
		return typesetFormula(node)
	case node.Data == "mjx-container", hasClass(node, "katex"), hasClass(node, "mwe-math-element"):
		return typesetFormula(node)
	}
	return "", false
}

func typesetFormula(node *html.Node) (text string, isFormula bool) {
	// Without its source, a formula can be read only if it is written on one line.
	isStacked := !hasClass(node, "katex")
	for inner := range node.Descendants() {
		if localName(inner) == "math" {
			return formulaAt(inner)
		}
		isStacked = isStacked || hasClass(inner, "vlist")
		text = cmp.Or(text, dom.GetAttribute(inner, "data-latex"), dom.GetAttribute(inner, "alt"))
	}
	if text != "" {
		return formula(text, false), true
	}
	return unreadFormula, isStacked
}

func isTeXScript(node *html.Node) bool {
	return node.Data == "script" && strings.HasPrefix(dom.GetAttribute(node, "type"), "math/tex")
}

// isMathJaxCopy goes by MathJax's own classes, since a site may put one such as hasMathJax on a whole article.
func isMathJaxCopy(node *html.Node) bool {
	if node.Data == "mjx-container" {
		return false
	}
	for class := range strings.FieldsSeq(dom.GetAttribute(node, "class")) {
		if class == "MathJax" || class == "MJXc-display" || strings.HasPrefix(class, "MathJax_") {
			return true
		}
	}
	return false
}

func hasClass(node *html.Node, name string) bool {
	classes := dom.GetAttribute(node, "class")
	return strings.Contains(classes, name) && slices.Contains(strings.Fields(classes), name)
}

// localName drops a prefix, as in mml:math.
func localName(node *html.Node) string {
	tag := dom.TagName(node)
	return tag[strings.IndexByte(tag, ':')+1:]
}

// mathMLSource prefers the LaTeX that a formula was made from.
func mathMLSource(math *html.Node) string {
	for node := range math.Descendants() {
		isWhole := node.Parent.Parent == math && localName(node) == "annotation"
		if isWhole && strings.HasSuffix(strings.ToLower(dom.GetAttribute(node, "encoding")), "tex") {
			if source := strings.TrimSpace(dom.TextContent(node)); source != "" {
				return source
			}
		}
	}
	return mathML(math)
}

func mathML(node *html.Node) string {
	name := localName(node)
	switch name {
	case "mi", "mo", "mn":
		text := latexText(oneLine(dom.TextContent(node)))
		if operator := largeOperator(text); operator != text || name != "mi" || utf8.RuneCountInString(text) < 2 {
			return operator
		}
		return command("mathrm", text)
	case "mtext", "ms":
		if text := latexText(dom.TextContent(node)); strings.TrimSpace(text) != "" {
			return command("text", text)
		}
		return `\ `
	case "annotation", "annotation-xml", "mphantom":
		return ""
	case "mtable":
		var rows [][]string
		for _, row := range dom.Children(node) {
			rows = append(rows, mathMLTerms(row))
		}
		return matrix(rows)
	case "apply":
		// Content MathML names its operator with an empty element.
		if terms := mathMLTerms(node); len(terms) > 0 {
			return command("operatorname", cmp.Or(terms[0], localName(dom.FirstElementChild(node)))) + "(" + strings.Join(terms[1:], ", ") + ")"
		}
	}
	return mathMLLayout(node, mathMLTerms(node))
}

func mathMLTerms(node *html.Node) []string {
	var terms []string
	for child := range node.ChildNodes() {
		if child.Type == html.ElementNode {
			terms = append(terms, mathML(child))
		} else if text := oneLine(child.Data); child.Type == html.TextNode && text != "" {
			terms = append(terms, latexText(text))
		}
	}
	return terms
}

func mathMLLayout(node *html.Node, terms []string) string {
	var given [3]string
	copy(given[:], terms)
	first, second, third := given[0], given[1], given[2]
	switch localName(node) {
	case "mfrac":
		if thickness := dom.GetAttribute(node, "linethickness"); thickness != "" && strings.Trim(thickness, "0.ptxem") == "" {
			return "{" + first + ` \atop ` + second + "}"
		}
		return command("frac", first, second)
	case "msqrt":
		return radical("", latexRow(terms...))
	case "mroot":
		return radical(second, first)
	case "msup":
		return withScripts(first, "", second)
	case "msub", "munder", "msubsup", "munderover":
		return withScripts(first, second, third)
	case "mover":
		return accented(second, first)
	case "mmultiscripts":
		return multiscripts(node, terms)
	case "mfenced":
		separator := cmp.Or(strings.TrimSpace(dom.GetAttribute(node, "separators")), ",")
		return attributeOr(node, "open", "(") + strings.Join(terms, string([]rune(separator)[:1])) + attributeOr(node, "close", ")")
	case "menclose":
		return enclosed(dom.GetAttribute(node, "notation"), latexRow(terms...))
	case "mspace":
		return `\ ` + latexRow(terms...)
	case "semantics", "maction":
		return first
	}
	return latexRow(terms...)
}

// multiscripts has a base, pairs of scripts after it, and then pairs before it.
func multiscripts(node *html.Node, terms []string) string {
	if len(terms) == 0 {
		return ""
	}
	split := slices.IndexFunc(dom.Children(node), func(child *html.Node) bool { return localName(child) == "mprescripts" })
	after, before := terms[1:], []string(nil)
	if split > 0 {
		after, before = terms[1:split], terms[split+1:]
	}
	pairs := func(scripts []string) string {
		var written strings.Builder
		for ; len(scripts) > 1; scripts = scripts[2:] {
			written.WriteString(withScripts("", scripts[0], scripts[1]))
		}
		return written.String()
	}
	return pairs(before) + terms[0] + pairs(after)
}

func enclosed(notation, content string) string {
	switch {
	case strings.Contains(notation, "radical"):
		return radical("", content)
	case strings.Contains(notation, "strike"):
		return command("cancel", content)
	case notation == "top":
		return command("overline", content)
	}
	return command("boxed", content)
}

func attributeOr(node *html.Node, name, standard string) string {
	if dom.HasAttribute(node, name) {
		return latexText(dom.GetAttribute(node, name))
	}
	return standard
}

// asTree loads an element, so that MathML in XML is read as that in a page is.
func (e element) asTree() *html.Node {
	node := &html.Node{Type: html.ElementNode, Data: e.name}
	for _, attribute := range e.attributes {
		node.Attr = append(node.Attr, html.Attribute{Key: attribute.Name.Local, Val: attribute.Value})
	}
	for child := range e.mixed(func(text string) { node.AppendChild(dom.CreateTextNode(text)) }) {
		node.AppendChild(child.asTree())
	}
	return node
}
