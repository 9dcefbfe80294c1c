package attachment

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/domain"
	"parley/shared/store"
)

func (r *rig) listed() []domain.Upload {
	page, err := r.uploads.List(r.t.Context(), callerOf("ann"), "", domain.PageRequest{Limit: 10})
	require.NoError(r.t, err)
	return page.Items
}

func (r *rig) holdings(endUserID string) []string {
	var ids []string
	for holding, err := range r.store.Holdings(r.t.Context(), "ann", store.RefOfEndUser(endUserID)) {
		require.NoError(r.t, err)
		ids = append(ids, holding.ID)
	}
	return ids
}

func TestReplacingAnUploadLeavesNothingOfTheOldOne(t *testing.T) {
	r := newRig(t)
	r.upload("notes.txt", "user-1", "old")

	fresh := r.upload("notes.txt", "user-1", "new")

	assert.Equal(t, []domain.Upload{fresh}, r.listed())
	assert.Equal(t, 1, r.objects())
	assert.Equal(t, []string{fresh.ID}, r.holdings("user-1"))
	assert.Equal(t, "new", r.text(r.keep(domain.FileRef{Path: "notes.txt"})[0]))
}

func TestBytesThatArriveAfterADeletionArePurged(t *testing.T) {
	r := newRig(t)
	kept, deleted := r.upload("kept", "", "a"), r.upload("deleted", "", "b")
	require.NoError(t, r.uploads.Delete(t.Context(), callerOf("ann"), "", deleted.Path))
	require.Equal(t, 1, r.objects())
	require.NoError(t, r.bucket.Put(t.Context(), store.UploadKey("ann", deleted.ID), []byte("b")))

	for _, job := range r.jobs {
		require.NoError(t, r.store.PurgeUpload(t.Context(), job.AccountID, store.EndUserRef(job.ItemID), job.ID))
	}

	assert.Equal(t, 1, r.objects())
	assert.Equal(t, []domain.Upload{kept}, r.listed())
}

func TestPurgingAnErasedUploadSparesANewOneAtItsPath(t *testing.T) {
	r := newRig(t)
	erased, other := r.upload("notes.txt", "user-1", "old"), r.upload("other.txt", "user-1", "old")
	_, err := r.store.StartErasure(t.Context(), "ann", store.RefOfEndUser("user-1"))
	require.NoError(t, err)
	assert.Empty(t, r.listed())
	_, err = r.uploads.Describe(t.Context(), callerOf("ann"), erased.ID)
	assert.True(t, domain.HasCode(err, domain.CodeNotFound))

	fresh := r.upload("notes.txt", "user-1", "new")
	for _, id := range []string{erased.ID, other.ID, other.ID} {
		require.NoError(t, r.store.DeleteUploadRow(t.Context(), "ann", id))
		require.NoError(t, r.store.PurgeUpload(t.Context(), "ann", store.RefOfEndUser("user-1"), id))
	}

	assert.Equal(t, []domain.Upload{fresh}, r.listed())
	assert.Equal(t, 1, r.objects())
	assert.Equal(t, "new", r.text(r.keep(domain.FileRef{Path: "notes.txt"})[0]))
}

func TestATokenAttachesOnlyItsEndUsersUploads(t *testing.T) {
	r := newRig(t)
	r.upload("own", "user-1", "mine")
	r.upload("account's", "", "private")
	message := says("read", domain.FileRef{Path: "own"}, domain.FileRef{Path: "account's"})

	require.NoError(t, r.Load(t.Context(), r.meter, Scope{EndUser: domain.EndUser{ID: "user-1"}, IsToken: true, ConversationID: "one"}, []domain.Message{message}))

	assert.Equal(t, "mine", r.text(message.Attachments[0]))
	assert.Equal(t, FailureText, r.text(message.Attachments[1]))
}
