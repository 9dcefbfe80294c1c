package domain

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

// MaxPassages is how many passages one spark's knowledge may have.
const MaxPassages = 100_000

// ItemStatus is how far the ingestion of a knowledge item has come.
type ItemStatus string

// An item is pending, and then ready or failed. It is pending again only if its passages are lost.
const (
	ItemPending ItemStatus = "pending"
	ItemReady   ItemStatus = "ready"
	ItemFailed  ItemStatus = "failed"
)

// KnowledgeItem is a text, an upload or a link that a spark knows. With neither
// Path nor Link it is a text. All but a link of format 1 have a kept source.
type KnowledgeItem struct {
	ID          string
	Path        string
	Link        string
	Title       string
	Excerpt     string // the start of a text
	Description string
	URL         string
	ExternalID  string
	Collection  string
	Metadata    map[string]string
	Source      KeptSource
	Status      ItemStatus
	Error       string // why the item failed, or its last attempt while it is pending; safe to show
	Attempts    int
	Passages    int
	CreatedAt   time.Time
	ReopenedAt  time.Time // when it became pending again
}

// PendingSince is when the item last became pending.
func (item KnowledgeItem) PendingSince() time.Time { return cmp.Or(item.ReopenedAt, item.CreatedAt) }

// KeptSource describes the text or the file that a knowledge item was made from.
// It is kept as long as the item, so that a spark can move to another stage.
type KeptSource = struct {
	Name   string
	Type   string
	SHA256 string
}

// DescribeSource describes the bytes of a source.
func DescribeSource(data []byte, name, mediaType string) KeptSource {
	return KeptSource{Name: name, Type: mediaType, SHA256: fmt.Sprintf("%x", sha256.Sum256(data))}
}

// DescribeText makes the item's source a text.
func (item *KnowledgeItem) DescribeText(text []byte) {
	item.Source = DescribeSource(text, item.ID+".txt", "text/plain; charset=utf-8")
}

// IsKeptAsText reports whether the item's source is a text, and not a file.
func (item KnowledgeItem) IsKeptAsText() bool { return item.Source.Name == item.ID+".txt" }

// FileName is that of the file that the item was made from, if any.
func (item KnowledgeItem) FileName() string {
	if item.IsKeptAsText() {
		return ""
	}
	_, last := path.Split(item.Path)
	return cmp.Or(item.Source.Name, last)
}

// ItemFilter narrows a list of knowledge items. Empty fields match all.
type ItemFilter struct {
	ExternalID string
	// Search is text, in any case, in what names or describes an item.
	Search string
}

// Matches reports whether the item belongs in the list.
func (f ItemFilter) Matches(item KnowledgeItem) bool {
	wanted := strings.ToLower(f.Search)
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), wanted) }
	names := []string{item.Title, item.Excerpt, item.FileName(), item.Description, item.ExternalID, item.Link, item.URL}
	return (f.ExternalID == "" || f.ExternalID == item.ExternalID) && slices.ContainsFunc(names, has)
}
