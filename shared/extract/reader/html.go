package reader

import (
	"net/url"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/go-shiori/dom"
	"golang.org/x/net/html"

	"parley/shared/domain"
	"parley/shared/extract"
)

const (
	// Readability's pick stands for the page only if it is this long, and has
	// this share of the page's prose. On a shop or a landing page it takes one
	// block and drops the prices.
	leastArticleBytes   = 2000
	leastArticlePercent = 90

	invisible = `script, style, template, svg, noscript, iframe, [hidden]:not([hidden=until-found])`
	menus     = `nav, [role=navigation]`
)

func readHTML(text, address string) (extract.Document, error) {
	page, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return extract.Document{}, damaged("web page")
	}
	var title string
	if node := dom.QuerySelector(page, "head > title"); node != nil {
		title = oneLine(dom.TextContent(node))
	}
	if node := dom.QuerySelector(page, "base[href]"); node != nil {
		address = resolveAddress(address, dom.GetAttribute(node, "href"))
	}
	replaceFormulas(page)
	signs := shellSignsOf(page)
	dom.RemoveNodes(dom.QuerySelectorAll(page, invisible), nil)
	if signs.isShell(page) {
		return extract.Document{}, domain.Invalidf("The web page needs JavaScript to show its content; print it to PDF and send that")
	}
	if proseBytes(page) > 0 {
		dom.RemoveNodes(dom.QuerySelectorAll(page, menus), nil)
	}
	markdown, err := markdownOf(mainContent(page), address)
	if err != nil {
		return extract.Document{}, err
	}
	if markdown == "" {
		return extract.Document{}, domain.Invalidf("The web page holds no text; it may need JavaScript to show any")
	}
	return unpaged(typeHTML, title, markdown), nil
}

// readMailBody reads HTML whole: a message has no menus, and no article to pick out.
func readMailBody(text string) (string, error) {
	page, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return "", damaged("message")
	}
	replaceFormulas(page)
	dom.RemoveNodes(dom.QuerySelectorAll(page, invisible), nil)
	return markdownOf(page, "")
}

func markdownOf(content *html.Node, address string) (string, error) {
	var tables htmlTables
	markdown, err := newConverter(&tables).ConvertNode(content, converter.WithDomain(address))
	if err != nil {
		return "", damaged("web page")
	}
	return string(markdown), tables.err
}

func resolveAddress(address, reference string) string {
	parsed, err := url.Parse(address)
	if err == nil {
		parsed, err = parsed.Parse(reference)
	}
	if err != nil {
		return address
	}
	return parsed.String()
}

// mainContent is the article, if the page is one, and otherwise the whole page.
func mainContent(page *html.Node) *html.Node {
	whole := proseBytes(page)
	if whole < leastArticleBytes {
		return page
	}
	parser := readability.NewParser()
	parser.KeepClasses = true // they name the language of a block of code
	article, err := parser.ParseDocument(page, nil)
	if err != nil || article.Node == nil || proseBytes(article.Node)*100 < whole*leastArticlePercent {
		return page
	}
	for _, lifted := range []struct{ tag, text string }{{"p", article.Byline()}, {"h1", article.Title()}} {
		node := dom.CreateElement(lifted.tag)
		node.AppendChild(dom.CreateTextNode(lifted.text))
		article.Node.InsertBefore(node, article.Node.FirstChild)
	}
	return article.Node
}

// proseBytes measures the text that is neither a link nor around the edge of a page.
func proseBytes(node *html.Node) int {
	if node.Type == html.TextNode {
		return len(oneLine(node.Data))
	}
	switch dom.TagName(node) {
	case "head", "a", "nav", "aside", "footer":
		return 0
	}
	size := 0
	for child := range node.ChildNodes() {
		size += proseBytes(child)
	}
	return size
}

func newConverter(tables *htmlTables) *converter.Converter {
	markdown := converter.NewConverter(
		// A model reads the result, and backslashes would only hide words from search.
		converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(
			base.NewBasePlugin(),
			commonmark.NewCommonmarkPlugin(
				commonmark.WithListEndComment(false),
				commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
				commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
			),
			strikethrough.NewStrikethroughPlugin(),
		),
	)
	markdown.Register.RendererFor("img", converter.TagTypeInline, renderImage, converter.PriorityEarly)
	markdown.Register.RendererFor("sup", converter.TagTypeInline, renderAs(superscript), converter.PriorityEarly)
	markdown.Register.RendererFor("sub", converter.TagTypeInline, renderAs(subscript), converter.PriorityEarly)
	markdown.Register.RendererFor("table", converter.TagTypeBlock, tables.render, converter.PriorityEarly)
	markdown.Register.Renderer(tables.renderPlain, converter.PriorityEarly)
	markdown.Register.TagType("tr", converter.TagTypeBlock, converter.PriorityStandard)
	// The converter writes these two as entities, whatever the escape mode.
	brackets := strings.NewReplacer("&lt;", "<", "&gt;", ">")
	markdown.Register.TextTransformer(func(_ converter.Context, text string) string { return brackets.Replace(text) }, converter.PriorityLate)
	// Without this, the cells of a layout table and the like run together.
	for _, tag := range []string{"td", "th", "option", "button", "label", "summary"} {
		markdown.Register.RendererFor(tag, converter.TagTypeInline, renderApart, converter.PriorityLate)
	}
	return markdown
}

// renderImage keeps the description and drops the address, which may be megabytes of data.
func renderImage(_ converter.Context, out converter.Writer, node *html.Node) converter.RenderStatus {
	_, _ = out.WriteString(imageNote(dom.GetAttribute(node, "alt")))
	return converter.RenderSuccess
}

func renderAs(write func(string) string) converter.HandleRenderFunc {
	return func(_ converter.Context, out converter.Writer, node *html.Node) converter.RenderStatus {
		_, _ = out.WriteString(write(oneLine(dom.TextContent(node))))
		return converter.RenderSuccess
	}
}

func renderApart(ctx converter.Context, out converter.Writer, node *html.Node) converter.RenderStatus {
	ctx.RenderChildNodes(ctx, out, node)
	_ = out.WriteByte(' ')
	return converter.RenderSuccess
}
