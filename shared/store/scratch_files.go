package store

import (
	"context"

	"parley/shared/domain"
	"parley/shared/table"
)

// cachedFileRow is what a stateless call made of a file. One made from an
// upload records that, so that a deletion or an erasure hides it at once too.
type cachedFileRow struct {
	File       attachmentRow `json:"file"`
	UploadID   string        `json:"upload,omitzero"`
	EndUserID  string        `json:"endUser,omitzero"`
	Generation int64         `json:"generation,omitzero"`
}

func (row cachedFileRow) owner() domain.EndUser {
	return domain.EndUser{ID: row.EndUserID, Generation: row.Generation}
}

func cachedFileName(name string) string { return "file#" + name }

// tombstoneName marks an upload that its owner deleted. One that was only
// replaced has no mark, since a history keeps the version that it was sent with.
func tombstoneName(uploadID string) string { return "withdrawn#" + uploadID }

func tombstoneKey(accountID, uploadID string) table.Key {
	return scratchKey(accountID, tombstoneName(uploadID))
}

// CachedFilePrefix starts the key of every object that stateless turns make of
// an upload or, for nil, of the links that an end user's turns name.
func CachedFilePrefix(accountID string, endUser domain.EndUser, from *Upload) string {
	if from == nil {
		return ownedScratchPrefix(accountID, scratchOwnerOf(endUser)) + "files/"
	}
	return cachedUploadPrefix(accountID, scratchOwnerOf(from.Owner()), from.ID)
}

func cachedUploadPrefix(accountID string, owner scratchOwner, uploadID string) string {
	return ownedScratchPrefix(accountID, owner) + "uploads/" + uploadID + "/"
}

// CacheFile keeps the outcome of reading a file for a day. file has no Ref and no
// Name, which each request brings. from is nil unless the file was an upload.
func (s *Store) CacheFile(ctx context.Context, accountID string, endUser domain.EndUser, name string, file domain.Attachment, from *Upload) error {
	row := cachedFileRow{File: attachmentRowOf(file)}
	if from != nil {
		row.UploadID, row.EndUserID, row.Generation = from.ID, from.EndUserID, from.generation
	}
	return s.putScratch(ctx, accountID, cachedFileName(name), row, endUser, row.owner())
}

// CachedFiles reads what CacheFile kept under each name: nil where it is gone.
func (s *Store) CachedFiles(ctx context.Context, accountID string, names []string) ([]*domain.Attachment, error) {
	kept, err := getScratch[cachedFileRow](ctx, s, accountID, convert(names, cachedFileName)...)
	if err != nil {
		return nil, err
	}
	files := make([]*domain.Attachment, len(names))
	_, err = s.resolve(ctx, nil, func(rows *snapshot) {
		clear(files)
		for i, row := range kept {
			if row == nil || rows.isErased(accountID, row.EndUserID, row.Generation) {
				continue
			}
			if row.UploadID != "" && rows.item(tombstoneKey(accountID, row.UploadID)) != nil {
				continue
			}
			files[i] = new(row.File.attachment())
			files[i].Owner = row.owner()
		}
	})
	return files, err
}
