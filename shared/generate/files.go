package generate

import (
	"cmp"
	"context"

	"parley/shared/attachment"
	"parley/shared/domain"
)

// loadFiles reads the files that are new to Parley: those of a stored turn's new messages, or all of a completion's.
func (r *run) loadFiles(ctx context.Context) error {
	if !r.isStored() {
		return r.readFiles(ctx, "", r.Messages)
	}
	var err error
	for at := len(r.Messages) - len(r.asked()); at < len(r.Messages); at++ {
		attached := r.Messages[at].Attachments
		if err == nil {
			err = r.readFiles(ctx, r.ConversationID, r.Messages[at:at+1])
		}
		for i := 0; err != nil && i < len(attached); i++ {
			// A turn that is cancelled now is still stored, without them.
			attached[i] = domain.Attachment{Name: cmp.Or(attached[i].Name, "file"), Status: domain.AttachmentFailed, Error: "The turn was cancelled"}
		}
		r.nameFilesApart(at)
	}
	return err
}

// loadDraftFiles reads the files of a question that is not being sent, so the conversation keeps no copy.
func (r *run) loadDraftFiles(ctx context.Context) error {
	// A draft is previewed as it is typed, and needs the cache, which serves all but the last message.
	err := r.readFiles(ctx, "", []domain.Message{r.question(), {}})
	r.nameFilesApart(len(r.Messages) - 1)
	return err
}

// readFiles fills in the messages' attachments. The conversation, if one is named, keeps a copy of each.
func (r *run) readFiles(ctx context.Context, conversationID string, messages []domain.Message) error {
	scope := attachment.Scope{EndUser: r.endUser(), ConversationID: conversationID, IsToken: r.Caller.Token != nil}
	return r.engine.parts.Files.Load(ctx, r.meter, scope, messages)
}

// nameFilesApart gives one message's files names that no earlier file of the conversation has.
func (r *run) nameFilesApart(at int) {
	if attached := r.Messages[at].Attachments; len(attached) > 0 {
		attachment.NameApart(attached, r.Checkpoint.FilesWith(r.Messages[:at]))
	}
}

// deleteFiles removes what a failed run stored.
func (r *run) deleteFiles(ctx context.Context) {
	var files []domain.Attachment
	if r.isStored() {
		files = domain.Checkpoint{}.FilesWith(r.asked())
	}
	for _, key := range r.imageKeys {
		files = append(files, domain.Attachment{ImageKey: key})
	}
	r.engine.parts.Files.Delete(ctx, files)
}
