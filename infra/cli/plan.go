package cli

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"parley/shared/api/knowledgeapi"
	"parley/shared/domain"
)

// details describe a knowledge item, in a request and in an export alike.
type details struct {
	ExternalID  string            `json:"externalId,omitzero"`
	Title       string            `json:"title,omitzero"`
	Description string            `json:"description,omitzero"`
	URL         string            `json:"url,omitzero"`
	Collection  string            `json:"collection,omitzero"`
	Metadata    map[string]string `json:"metadata,omitempty"`
}

// detailsOf spells out a link's defaults, so that a copy of its text has the same details.
func detailsOf(item knowledgeapi.Item) details {
	return details{
		ExternalID: cmp.Or(orEmpty(item.ExternalID), orEmpty(item.Link)), URL: cmp.Or(orEmpty(item.URL), orEmpty(item.Link)),
		Title: orEmpty(item.Title), Description: orEmpty(item.Description), Collection: orEmpty(item.Collection), Metadata: item.Metadata,
	}
}

// source is a knowledge item that a spark should have: a text, a link, or a file to open.
type source struct {
	details
	label     string
	text      string
	link      string
	open      func() (*os.File, error)
	size      int64
	mediaType string
	digest    string // of a text or a file
}

func textSource(label, text string) source {
	return source{label: label, text: text, digest: fmt.Sprintf("%x", sha256.Sum256([]byte(text)))}
}

func fileSource(label string, open func() (*os.File, error)) (source, error) {
	file, err := open()
	if err != nil {
		return source{}, err
	}
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	return source{label: label, open: open, size: size, digest: fmt.Sprintf("%x", hash.Sum(nil))}, errors.Join(err, file.Close())
}

func linkSource(link string) source {
	return source{label: link, link: link, details: details{ExternalID: link}}
}

// isHeldBy leaves a title that was not given to the stage, which finds one in the
// document. It never holds for a link, since what that gives may have changed.
func (s source) isHeldBy(item knowledgeapi.Item) bool {
	held := detailsOf(item)
	isNamedAlike := held.ExternalID == s.ExternalID && held.URL == s.URL && held.Description == s.Description && cmp.Or(s.Title, held.Title) == held.Title
	// Within a folder of any other name, an item's external id shows where it came from.
	isTraceable := s.Collection != "." || held.Collection == s.Collection
	isReadAlike := s.open == nil || s.mediaType == "" || s.mediaType == orEmpty(item.Type)
	return item.Status == domain.ItemReady && s.link == "" && orEmpty(item.SHA256) == s.digest &&
		isNamedAlike && isTraceable && isReadAlike && maps.Equal(held.Metadata, s.Metadata)
}

// The actions of a change.
const (
	actionKeep    = "unchanged"
	actionAdd     = "add"
	actionReplace = "replace"
	actionDelete  = "delete"
)

// change is what is to become of one knowledge item, and then what did.
type change struct {
	Action string `json:"action"`
	Name   string `json:"name"`
	ItemID string `json:"itemId,omitzero"`
	Error  string `json:"error,omitzero"`

	source source
	// failedBefore has the ids of earlier attempts at this item, which go once it is tried again.
	failedBefore []string
	// superseded has the ids of links with no external id, which the stage will not replace by itself.
	superseded []string
}

// plan says what gives a spark the sources, and which of its items none of them accounts for.
func plan(sources []source, existing []knowledgeapi.Item) (changes []change, others []knowledgeapi.Item, err error) {
	// Items with no external id are told apart by their content.
	type identity struct{ externalID, content string }
	identify := func(externalID, content string) identity {
		if externalID != "" {
			content = ""
		}
		return identity{externalID, content}
	}
	alike := map[identity][]knowledgeapi.Item{}
	for _, item := range existing {
		id := identify(detailsOf(item).ExternalID, orEmpty(item.SHA256))
		alike[id] = append(alike[id], item)
	}

	isClaimed, isNamed := map[string]bool{}, map[string]bool{}
	for _, wanted := range sources {
		if wanted.ExternalID != "" && isNamed[wanted.ExternalID] {
			return nil, nil, usagef("two items have the external id %q, so one would replace the other", wanted.ExternalID)
		}
		isNamed[wanted.ExternalID] = true
		next := change{Action: actionAdd, Name: wanted.label, source: wanted}
		for _, item := range alike[identify(wanted.ExternalID, wanted.digest)] {
			switch {
			case isClaimed[item.ID]:
				continue
			case next.ItemID == "" && wanted.isHeldBy(item):
				next.Action, next.ItemID = actionKeep, item.ID
			case item.Status == domain.ItemFailed:
				next.failedBefore = append(next.failedBefore, item.ID)
			case wanted.ExternalID == "":
				continue
			case item.ExternalID == nil:
				next.superseded = append(next.superseded, item.ID)
			case next.Action == actionAdd:
				next.Action = actionReplace
			}
			isClaimed[item.ID] = true
		}
		changes = append(changes, next)
	}
	return changes, slices.DeleteFunc(slices.Clone(existing), func(item knowledgeapi.Item) bool { return isClaimed[item.ID] }), nil
}
