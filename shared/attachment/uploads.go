package attachment

import (
	"cmp"
	"context"
	"time"

	"parley/shared/blob"
	"parley/shared/domain"
	"parley/shared/queue"
	"parley/shared/store"
)

// PurgeUploadJob is the Kind of the purge job that runs store.PurgeUpload. Its
// ID is the upload's, and its ItemID the store.EndUserRef.
const PurgeUploadJob = "upload"

// putLifetime is how long an upload's link works. A job can wait just as long.
const putLifetime = queue.MaxDelay

// Uploads keeps the files that callers put in the bucket and then name by path.
type Uploads struct {
	store  *store.Store
	bucket blob.Bucket
	jobs   queue.Sender
}

// NewUploads makes the service.
func NewUploads(rows *store.Store, bucket blob.Bucket, jobs queue.Sender) *Uploads {
	return &Uploads{store: rows, bucket: bucket, jobs: jobs}
}

// Ticket is a new upload, and where its bytes go.
type Ticket struct {
	Upload    domain.Upload
	Put       blob.SignedPut
	ExpiresAt time.Time
}

// Create begins an upload, in place of any that its owner has at its path. The
// caller gives Name and Size, and may give Type, Path and EndUserID.
func (u *Uploads) Create(ctx context.Context, caller domain.Caller, upload domain.Upload) (Ticket, error) {
	upload.ID, upload.AccountID, upload.CreatedAt = store.NewID(), caller.Account.ID, u.store.Now()
	if caller.Token != nil {
		upload.EndUserID = caller.Token.EndUserID
	}
	if upload.Path == "" {
		upload.Path = "uploads/" + upload.ID + "/" + cmp.Or(safeName(upload.Name), "file")
	}
	if err := checkUpload(upload); err != nil {
		return Ticket{}, err
	}
	put, err := u.bucket.SignPut(ctx, store.UploadKey(upload.AccountID, upload.ID), upload.Size, putLifetime)
	if err != nil {
		return Ticket{}, domain.StorageFailed(err)
	}
	// A signed link cannot be revoked, so bytes may arrive after the upload is
	// deleted, replaced or erased. This job looks for them once the link has expired.
	endUser := store.RefOfEndUser(upload.EndUserID)
	if err := u.purgeLater(ctx, upload.AccountID, endUser, upload.ID); err != nil {
		return Ticket{}, err
	}
	replacedID, err := u.store.PutUpload(ctx, upload)
	if err == nil && replacedID != "" {
		err = u.purge(ctx, upload.AccountID, endUser, replacedID)
	}
	if err != nil {
		return Ticket{}, err
	}
	return Ticket{Upload: upload, Put: put, ExpiresAt: upload.CreatedAt.Add(putLifetime)}, nil
}

func checkUpload(upload domain.Upload) error {
	var sizeErr error
	if upload.Size < 1 || upload.Size > domain.MaxFileBytes {
		sizeErr = domain.Invalidf("size must be the file's length in bytes, from 1 to %d (%d MB)", domain.MaxFileBytes, domain.MaxFileBytes>>20)
	}
	return cmp.Or(
		domain.CheckName("name", upload.Name),
		sizeErr,
		CheckPath("path", upload.Path),
		domain.CheckLength("type", upload.Type, maxTypeLength),
	)
}

// List lists the caller's uploads, or one end user's.
func (u *Uploads) List(ctx context.Context, caller domain.Caller, endUserID string, request domain.PageRequest) (domain.Page[domain.Upload], error) {
	return u.store.Uploads(ctx, caller.Account.ID, endUserID, request)
}

// Delete removes the caller's upload at a path: given an end user, only theirs.
// Chats keep their own copies, but completions lose what they read from it.
func (u *Uploads) Delete(ctx context.Context, caller domain.Caller, endUserID, path string) error {
	if err := CheckPath("path", path); err != nil {
		return err
	}
	upload, err := u.store.UploadAt(ctx, caller.Account.ID, endUserID, path)
	switch {
	case err != nil:
		return err
	case upload == nil || endUserID != "" && upload.EndUserID != endUserID:
		return domain.NotFound("Upload")
	}
	// The job comes late enough to find the text of a completion that is reading the file now.
	endUser := store.RefOfEndUser(upload.EndUserID)
	if err := u.purgeLater(ctx, upload.AccountID, endUser, upload.ID); err != nil {
		return err
	}
	if err := u.store.DeleteUpload(ctx, upload.AccountID, upload.ID); err != nil {
		return err
	}
	return u.purge(ctx, upload.AccountID, endUser, upload.ID)
}

// Described is an upload with a fresh link to its bytes, which is empty if they have not arrived.
type Described struct {
	domain.Upload
	URL string
}

// Describe reads one of the caller's uploads. One that is deleted, replaced or erased is not found.
func (u *Uploads) Describe(ctx context.Context, caller domain.Caller, id string) (Described, error) {
	upload, err := u.store.Upload(ctx, caller.Account.ID, id)
	switch {
	case err != nil:
		return Described{}, err
	case upload == nil:
		return Described{}, domain.NotFound("Upload")
	}
	described := Described{Upload: upload.Upload}
	key := store.UploadKey(upload.AccountID, id)
	arrived, err := u.bucket.Exists(ctx, key)
	if arrived {
		described.URL, err = u.bucket.SignGet(ctx, key, blob.Download{MediaType: upload.Type, Filename: safeName(upload.Name)}, linkLifetime)
	}
	if err != nil {
		return Described{}, domain.StorageFailed(err)
	}
	return described, nil
}

// purge removes the bytes of an upload that is gone: now, or failing that, later.
func (u *Uploads) purge(ctx context.Context, accountID string, endUser store.EndUserRef, id string) error {
	if u.store.PurgeUploadBytes(ctx, accountID, endUser, id) == nil {
		return nil
	}
	return u.purgeLater(ctx, accountID, endUser, id)
}

func (u *Uploads) purgeLater(ctx context.Context, accountID string, endUser store.EndUserRef, id string) error {
	job := queue.Job{Kind: PurgeUploadJob, AccountID: accountID, ID: id, ItemID: string(endUser)}
	if err := u.jobs.Send(ctx, queue.Purge, job, putLifetime); err != nil {
		return domain.StorageFailed(err)
	}
	return nil
}
