package store

import (
	"cmp"
	"context"
	"errors"
	"time"

	"parley/shared/domain"
	"parley/shared/table"
)

// ErrAmbiguousPath is the cause of UploadAt's refusal to choose among end users.
var ErrAmbiguousPath = errors.New("store: several end users have an upload at the path")

// Upload is an upload as it was read.
type Upload struct {
	domain.Upload
	generation int64
}

// Owner is the upload's end user as they were when it was made, and is zero for none.
func (u Upload) Owner() domain.EndUser {
	return domain.EndUser{ID: u.EndUserID, Generation: u.generation}
}

type uploadRow struct {
	Fields     uploadFields `json:"fields"`
	Generation int64        `json:"generation,omitzero"`
	// HasOwnerPath is false if the row that points here has a format1UploadPathKey.
	HasOwnerPath bool `json:"ownerPath,omitzero"`
}

type uploadFields struct {
	ID        string    `json:"id"`
	AccountID string    `json:"account"`
	Path      string    `json:"path"`
	Name      string    `json:"name"`
	Type      string    `json:"type,omitzero"`
	Size      int64     `json:"size"`
	EndUserID string    `json:"endUser,omitzero"`
	CreatedAt time.Time `json:"created"`
}

type uploadPathRow struct {
	ID      string     `json:"id"`
	EndUser EndUserRef `json:"endUser,omitzero"`
}

// PutUpload stores an upload in place of any that its owner has at its path. It
// returns the id of the one that it replaced, which is empty if there was none.
func (s *Store) PutUpload(ctx context.Context, upload domain.Upload) (replacedID string, err error) {
	uploads, endUser := accountUploads(upload.AccountID), RefOfEndUser(upload.EndUserID)
	pathKey := uploadPathKey(upload.AccountID, upload.EndUserID, upload.Path)
	err = retryRaces(ctx, func() error {
		pointers, err := s.getItems(ctx, pathKey, format1UploadPathKey(upload.AccountID, upload.Path))
		if err != nil {
			return err
		}
		generation, held, err := s.hold(ctx, upload.AccountID, upload.EndUserID, Holding{Kind: HoldsUpload, ID: upload.ID})
		if err != nil {
			return err
		}
		ops := append([]table.Op{
			table.Put(newItem(pathKey, uploadPathRow{upload.ID, endUser})).IfRev(revOf(pointers[0])),
			table.Put(newItem(uploads.key(upload.ID), uploadRow{Fields: uploadFields(upload), Generation: generation, HasOwnerPath: true})),
		}, held...)
		pointer := cmp.Or(pointers...)
		before, err := decode[uploadPathRow](pointer)
		if err != nil {
			return err
		}
		if replacedID = ""; before != nil && before.EndUser == endUser && before.ID != upload.ID {
			replacedID, ops = before.ID, append(ops, table.Delete(uploads.key(before.ID)))
			if pointer.Key != pathKey {
				ops = append(ops, table.Delete(pointer.Key).IfRev(pointer.Rev))
			}
		}
		return s.write(ctx, ops...)
	})
	return replacedID, err
}

// Upload reads an upload, or nil for one that is deleted, replaced or erased.
func (s *Store) Upload(ctx context.Context, accountID, id string) (*Upload, error) {
	var upload *Upload
	_, err := s.resolve(ctx, nil, func(rows *snapshot) { upload = rows.upload(accountID, id) })
	return upload, err
}

// UploadAt finds the upload that a path means, or nil. For an end user that is
// their own, or else the account's. With no end user it is the account's, or
// else a sole end user's.
func (s *Store) UploadAt(ctx context.Context, accountID, endUserID, path string) (*Upload, error) {
	keys := []table.Key{uploadPathKey(accountID, endUserID, path), uploadPathKey(accountID, "", path), format1UploadPathKey(accountID, path)}
	byOwner := map[string]*Upload{}
	_, err := s.resolve(ctx, nil, func(rows *snapshot) {
		clear(byOwner)
		for _, key := range keys {
			if pointer := rowIn[uploadPathRow](rows, key); pointer != nil {
				if upload := rows.upload(accountID, pointer.ID); upload != nil {
					byOwner[upload.EndUserID] = upload
				}
			}
		}
	})
	if upload := cmp.Or(byOwner[endUserID], byOwner[""]); upload != nil || endUserID != "" || err != nil {
		return upload, err
	}
	return s.soleUploadAt(ctx, accountID, path)
}

func (s *Store) soleUploadAt(ctx context.Context, accountID, path string) (*Upload, error) {
	var sole *Upload
	query := uploadsAt(accountID, path).query()
	query.Limit = 10 // the second that is not erased ends the search
	for pointer, err := range eachRow[uploadPathRow](ctx, s, query) {
		if err != nil {
			return nil, err
		}
		upload, err := s.Upload(ctx, accountID, pointer.ID)
		switch {
		case err != nil:
			return nil, err
		case upload != nil && sole != nil:
			return nil, domain.Invalidf("Several end users have an upload at this path; name one with endUserId, or use a path of its own").Because(ErrAmbiguousPath)
		}
		sole = cmp.Or(sole, upload)
	}
	return sole, nil
}

func (rows *snapshot) upload(accountID, id string) *Upload {
	row := rowIn[uploadRow](rows, accountUploads(accountID).key(id))
	if row == nil || rows.isErased(accountID, row.Fields.EndUserID, row.Generation) {
		return nil
	}
	return &Upload{domain.Upload(row.Fields), row.Generation}
}

// Uploads lists an account's uploads, or one end user's. A page is short where some are erased and not yet purged.
func (s *Store) Uploads(ctx context.Context, accountID, endUserID string, request domain.PageRequest) (domain.Page[domain.Upload], error) {
	pointers := accountUploads(accountID)
	if endUserID != "" {
		pointers = holdingsOfKind(accountID, RefOfEndUser(endUserID), HoldsUpload)
	}
	ids, err := s.pageOfIDs(ctx, pointers, request)
	page := domain.Page[domain.Upload]{Next: ids.Next}
	if err != nil {
		return page, err
	}
	_, err = s.resolve(ctx, nil, func(rows *snapshot) {
		page.Items = page.Items[:0]
		for _, id := range ids.Items {
			if upload := rows.upload(accountID, id); upload != nil {
				page.Items = append(page.Items, upload.Upload)
			}
		}
	})
	return page, err
}

// DeleteUpload deletes an upload's root row, and hides what completions read from it.
func (s *Store) DeleteUpload(ctx context.Context, accountID, id string) error {
	if err := s.putScratch(ctx, accountID, tombstoneName(id), struct{}{}); err != nil {
		return err
	}
	return s.DeleteUploadRow(ctx, accountID, id)
}

// DeleteUploadRow deletes an upload's root row, erased or not, and frees its path.
func (s *Store) DeleteUploadRow(ctx context.Context, accountID, id string) error {
	return remove(ctx, s, accountUploads(accountID).key(id), func(row uploadRow) []table.Key {
		if !row.HasOwnerPath {
			return []table.Key{format1UploadPathKey(accountID, row.Fields.Path)}
		}
		return []table.Key{uploadPathKey(accountID, row.Fields.EndUserID, row.Fields.Path)}
	})
}

// PurgeUpload removes all that is left of an upload, and does nothing while its root row exists.
func (s *Store) PurgeUpload(ctx context.Context, accountID string, endUser EndUserRef, id string) error {
	items, err := s.getItems(ctx, accountUploads(accountID).key(id), tombstoneKey(accountID, id))
	if err != nil {
		return err
	}
	root, tombstone := items[0], items[1]
	if root != nil {
		return nil
	}
	if tombstone != nil {
		// What an earlier generation read goes with its erasure.
		generation, err := s.Generation(ctx, accountID, endUser)
		if err != nil {
			return err
		}
		cached := cachedUploadPrefix(accountID, endUser.scratchOwner(generation), id)
		if err := s.deletePrefixes(ctx, cached, format1CachedUploadPrefix(accountID, id)); err != nil {
			return err
		}
	}
	return s.PurgeUploadBytes(ctx, accountID, endUser, id)
}

// PurgeUploadBytes removes the bytes and the holding of an upload whose root row is gone.
func (s *Store) PurgeUploadBytes(ctx context.Context, accountID string, endUser EndUserRef, id string) error {
	if err := s.deleteObjects(ctx, UploadKey(accountID, id)); err != nil {
		return err
	}
	return s.DeleteHolding(ctx, accountID, endUser, Holding{Kind: HoldsUpload, ID: id})
}
