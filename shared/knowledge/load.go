package knowledge

import (
	"context"
	"slices"

	"parley/shared/search"
	"parley/shared/store"
)

// maxRereads bounds how often a reader follows the manifest after a segment was merged away under it.
const maxRereads = 5

// loaded is a spark's index in memory.
type loaded struct {
	store.Manifest
	segments []*search.Segment
	// lost are named by the manifest, but missing from the bucket or damaged.
	lost []store.Segment
}

// load reads a manifest's segments, or a later manifest's if some have been merged away.
func load(ctx context.Context, rows *store.Store, cache *search.Cache, sparkID string, manifest store.Manifest) (loaded, error) {
	for range maxRereads {
		segments, err := cache.LoadIntact(ctx, refsOf(manifest.Segments)...)
		if err != nil {
			return loaded{}, unavailable(err)
		}
		index := loaded{Manifest: manifest}
		for number, segment := range segments {
			if segment == nil {
				index.lost = append(index.lost, manifest.Segments[number])
			} else {
				index.segments = append(index.segments, segment)
			}
		}
		if len(index.lost) == 0 {
			return index, nil
		}
		if manifest, err = rows.Manifest(ctx, sparkID); err != nil {
			return loaded{}, err
		}
		// A segment is deleted only once the manifest has ceased to name it.
		if !slices.ContainsFunc(index.lost, func(segment store.Segment) bool { return !slices.Contains(manifest.Segments, segment) }) {
			return index, nil
		}
	}
	return loaded{}, unavailable(store.ErrSuperseded)
}
