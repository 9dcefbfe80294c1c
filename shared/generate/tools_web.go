package generate

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"parley/shared/attachment"
	"parley/shared/domain"
	"parley/shared/llm"
	"parley/shared/search"
)

const maxWebResults = 8

var linkPattern = regexp.MustCompile(`https?://[^\s<>"]+`)

func (r *run) canSearchWeb() bool {
	return r.engine.parts.Web.CanSearch() || r.meter.CanSearchWeb(r.Options.Model)
}

func (r *run) searchWeb(ctx context.Context, arguments toolArguments, maxTokens int) (ToolOutput, error) {
	if strings.TrimSpace(arguments.Query) == "" {
		return ToolOutput{}, domain.Invalidf("query is required")
	}
	var found llm.WebResponse
	var err error
	if r.engine.parts.Web.CanSearch() {
		found.Results, err = r.engine.parts.Web.Search(ctx, arguments.Query)
	} else {
		found, err = r.meter.SearchWeb(ctx, r.Options.Model, arguments.Query)
	}
	if err != nil {
		return ToolOutput{}, err
	}
	// A search that hands back an address that it was asked for has not found it,
	// and would let a model open any address that it can write.
	results := slices.DeleteFunc(found.Results, func(result llm.WebResult) bool {
		return strings.Contains(arguments.Query, result.URL) && !r.wasGiven(result.URL)
	})
	results = results[:min(len(results), maxWebResults)]
	citations := make([]domain.Citation, len(results))
	for rank, result := range results {
		// A search engine gives an order and no score, so the score only keeps that order.
		citations[rank] = webCitation(result.URL, result.Title, result.Snippet, 1-float64(rank)/(2*maxWebResults))
	}
	if found.Answer == "" {
		return givePassages(citations, maxTokens), nil
	}
	digest, _ := search.Excerpt(found.Answer, arguments.Query, maxTokens/2)
	output := givePassages(citations, maxTokens/2)
	output.Content += "\n" + Material("digest of the search", digest)
	return output, nil
}

func webCitation(link, title, text string, score float64) domain.Citation {
	sum := sha256.Sum256([]byte(link))
	return domain.Citation{
		ID: "external-web-" + hex.EncodeToString(sum[:8]), DisplaySource: link, Similarity: score, Text: text, Title: title, URL: link,
	}
}

func (r *run) mayHaveLinks() bool {
	return r.tool(toolWebSearch) != nil || slices.ContainsFunc(r.Messages, func(message domain.Message) bool {
		return message.Role == domain.RoleUser && strings.Contains(message.Text(), "://")
	})
}

// wasGiven reports whether the user typed this very address, or a search gave
// it. An address from a page or a file does not count, and neither does one
// with anything added: so a planted instruction cannot send data out.
func (r *run) wasGiven(link string) bool {
	if slices.ContainsFunc(r.passages, isWebCitationOf(link)) {
		return true
	}
	for _, message := range r.Messages {
		if message.Outcome != nil && slices.ContainsFunc(message.Outcome.Citations, isWebCitationOf(link)) {
			return true
		}
		if message.Role != domain.RoleUser {
			continue
		}
		if isTypedIn(message.Text(), link) || slices.ContainsFunc(message.Attachments, func(file domain.Attachment) bool { return file.Ref.URL == link }) {
			return true
		}
	}
	return false
}

// isTypedIn reports whether a text holds a whole address. What follows it
// without a space may be the sentence's: punctuation, the rest of a Markdown
// link, or the next word in Korean, Chinese or Japanese.
func isTypedIn(text, link string) bool {
	for _, typed := range linkPattern.FindAllString(strings.ReplaceAll(text, "](", " "), -1) {
		rest, isPrefix := strings.CutPrefix(typed, link)
		rest = strings.TrimLeft(rest, ".,;:!?)]}'`*")
		if isPrefix && (rest == "" || rest[0] >= utf8.RuneSelf) {
			return true
		}
	}
	return false
}

func isWebCitationOf(link string) func(domain.Citation) bool {
	return func(citation domain.Citation) bool { return citation.ItemID == "" && citation.URL == link }
}

func (r *run) readLink(ctx context.Context, arguments toolArguments, maxTokens int) (ToolOutput, error) {
	if arguments.URL == "" || !r.wasGiven(arguments.URL) {
		return ToolOutput{}, domain.Invalidf("only an address that the user or a search result gave can be opened, exactly as given")
	}
	ctx, cancel := context.WithTimeout(ctx, attachment.DefaultTimeLimit)
	defer cancel()
	document, err := r.engine.parts.Files.Read(ctx, r.meter, domain.FileRef{URL: arguments.URL})
	if err != nil {
		return ToolOutput{}, err
	}
	excerpt, _ := search.Excerpt(attachment.Markdown(document), arguments.Query, maxTokens)
	return givePassages([]domain.Citation{webCitation(arguments.URL, document.Title, excerpt, 1)}, maxTokens), nil
}
