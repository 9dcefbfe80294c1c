package knowledge

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/domain"
	"parley/shared/extract"
	"parley/shared/search"
	"parley/shared/store"
)

const (
	// passageTokens is the size of a passage, which the smaller embedding models can read whole.
	passageTokens = 400
	// headerTokens is the largest header of a table that is repeated, on top of that.
	headerTokens = 100
)

// origin is stored with each passage, so that citing it needs no read of its item.
type origin struct {
	ItemID string `json:"item"`
	Number int    `json:"number"` // among the item's passages, from 1
	Title  string `json:"title,omitzero"`
	URL    string `json:"url,omitzero"`
	Page   int    `json:"page,omitzero"`
}

// Split cuts a text into passages. One that starts within a table is given the
// table's header, without which its cells mean nothing.
func Split(text string) []string {
	var pieces []string
	var tables tableTracker
	for _, piece := range search.Split(text, passageTokens) {
		header := tables.headerFor(piece)
		if piece = strings.TrimSpace(piece); piece != "" {
			pieces = append(pieces, header+piece)
		}
	}
	return pieces
}

// tableTracker follows the markdown tables of a text from piece to piece.
type tableTracker struct {
	header   string // with its rule; empty outside a table
	previous string // line
}

// headerFor takes the next piece, and returns the header that it lacks, if any.
func (t *tableTracker) headerFor(piece string) string {
	lacking := ""
	if strings.HasPrefix(piece, "|") && domain.EstimateTokens(t.header) <= headerTokens {
		lacking = t.header
	}
	for line := range strings.Lines(piece) {
		isLineStart := t.previous == "" || strings.HasSuffix(t.previous, "\n")
		switch {
		case !isLineStart:
		case !strings.HasPrefix(line, "|"):
			t.header = ""
		case t.header == "" && strings.Contains(line, "-") && strings.Trim(line, "|-: \r\n") == "":
			t.header = t.previous + line
		}
		t.previous = line
	}
	return lacking
}

// passagesOf splits an item's pages. Its title and its file's name are searched with
// every passage, and its description with the first.
func passagesOf(item domain.KnowledgeItem, pages []extract.Page) ([]search.Passage, error) {
	var passages []search.Passage
	group, labels, names := store.GroupOf(item), search.LabelsOf(item.Metadata), item.Title
	if item.FileName() != item.Title {
		names = strings.TrimSpace(item.Title + "\n" + item.FileName())
	}
	heading := strings.TrimSpace(names + "\n" + item.Description)
	for _, page := range pages {
		for _, text := range Split(page.Text) {
			from := origin{ItemID: item.ID, Number: len(passages) + 1, Title: item.Title, URL: cmp.Or(item.URL, item.Link), Page: page.Number}
			meta, err := json.Marshal(from, jsontext.AllowInvalidUTF8(true))
			if err != nil {
				return nil, fmt.Errorf("encode a passage's origin: %w", err)
			}
			passages = append(passages, search.Passage{Group: group, Heading: heading, Text: text, Meta: meta, Labels: labels})
			heading = names
		}
	}
	if len(passages) == 0 {
		return nil, domain.Invalidf("The item has no text")
	}
	return passages, new(store.Manifest).CheckRoom(len(passages))
}

func citationOf(passage search.Passage, score float64) (domain.Citation, error) {
	var from origin
	if err := json.Unmarshal(passage.Meta, &from); err != nil {
		return domain.Citation{}, fmt.Errorf("decode a passage's origin: %w", err)
	}
	return domain.Citation{
		ID:            fmt.Sprintf("%s-%d", from.ItemID, from.Number),
		DisplaySource: cmp.Or(from.URL, "Spark knowledge"),
		Similarity:    score,
		Text:          passage.Text,
		ItemID:        from.ItemID,
		Title:         from.Title,
		URL:           from.URL,
		Page:          from.Page,
	}, nil
}
