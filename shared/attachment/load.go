package attachment

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"parley/shared/domain"
	"parley/shared/metering"
	"parley/shared/store"
)

// The bounds on one request, which favour its newest files.
const (
	maxMentions = 200
	maxReads    = 2 * MaxFiles
)

// Scope says whose turn files are loaded for, within the meter's account.
type Scope struct {
	// EndUser is zero if the request names none.
	EndUser domain.EndUser
	// IsToken keeps the turn from the account's own uploads. A token makes only stored turns.
	IsToken bool
	// ConversationID is empty for a stateless turn.
	ConversationID string
}

// mention is one file of one message. A stateless turn caches what it read under
// two keys. The message's has its text in it, so a conversation keeps the version
// that it first saw even if another attaches the same link later. The file's
// serves a client that rewrites its history.
type mention struct {
	file                *domain.Attachment
	isNewest            bool
	messageKey, fileKey string
}

// Load fills in the Attachments of messages, in place: a stored turn's new
// message, or a stateless turn's whole history. Each file is read once, however
// often it is named, and names are unique across the messages.
//
// The last message's files are read as they are now. A conversation keeps a copy
// of each one's bytes, text and picture. A stateless turn reads an earlier file
// only if it has not been read, well or badly, within a day.
//
// A file that cannot be read is no error. A transient fault of ours is, and so
// is a path that could mean several end users' uploads.
func (s *Service) Load(ctx context.Context, meter *metering.Meter, scope Scope, messages []domain.Message) error {
	mentions := mentionsOf(messages, scope.EndUser)
	if len(mentions) == 0 {
		return nil
	}
	unread := map[string][]mention{}
	for _, mention := range s.fillFromCache(ctx, meter.AccountID, scope, mentions) {
		if len(unread) < maxReads || unread[mention.fileKey] != nil {
			unread[mention.fileKey] = append(unread[mention.fileKey], mention)
		}
	}
	var group errgroup.Group
	for _, same := range unread {
		group.Go(func() error { return s.fill(ctx, meter, scope, same) })
	}
	if err := group.Wait(); err != nil {
		if scope.ConversationID != "" {
			s.Delete(ctx, messages[len(messages)-1].Attachments)
		}
		return err
	}

	names := takenNames{}
	for _, message := range messages {
		for i := range message.Attachments {
			file := &message.Attachments[i]
			file.Name, file.Ref = names.claim(nameOf(file.Ref)), storable(file.Ref)
			if file.Status == "" {
				file.Status = domain.AttachmentFailed
				file.Error = fmt.Sprintf("Too many files: a request uses its latest %d, and reads at most %d that are new", maxMentions, maxReads)
			}
		}
	}
	return nil
}

// mentionsOf lists the latest files of a history, newest message first.
func mentionsOf(messages []domain.Message, endUser domain.EndUser) []mention {
	var mentions []mention
	for index, message := range slices.Backward(messages) {
		if len(message.Attachments) == 0 {
			continue
		}
		text := fingerprint(message.Text())
		for i := range message.Attachments {
			if len(mentions) == maxMentions {
				return mentions
			}
			file := &message.Attachments[i]
			key := fingerprint(file.Ref.URL) + fingerprint(file.Ref.Path) + string(store.RefOfEndUser(endUser.ID)) + store.GenerationSuffix(endUser.Generation)
			mentions = append(mentions, mention{file: file, isNewest: index == len(messages)-1, messageKey: key + text, fileKey: key})
		}
	}
	return mentions
}

func fingerprint(text string) string {
	digest := sha256.Sum256([]byte(text))
	return string(digest[:])
}

// fillFromCache fills in the earlier files that are cached, and returns the mentions that are left.
func (s *Service) fillFromCache(ctx context.Context, accountID string, scope Scope, mentions []mention) []mention {
	first := slices.IndexFunc(mentions, func(mention mention) bool { return !mention.isNewest })
	if first < 0 {
		return mentions
	}
	var keys []string
	for _, mention := range mentions[first:] {
		keys = append(keys, mention.messageKey, mention.fileKey)
	}
	cached, err := s.store.CachedFiles(ctx, accountID, keys)
	if err != nil {
		s.warn(ctx, "earlier attachments not looked up", err)
		return mentions
	}
	left := slices.Clone(mentions[:first])
	// A path that meant a sole end user's upload may mean another's by now, or several.
	owners := map[string]string{}
	mayUse := func(file *domain.Attachment, path string) bool {
		if file.Owner.ID == "" || file.Owner.ID == scope.EndUser.ID {
			return true
		}
		if _, isKnown := owners[path]; !isKnown {
			owners[path] = ""
			// After an error the file is read afresh, which meets the same error.
			if upload, _ := s.store.UploadAt(ctx, accountID, "", path); upload != nil {
				owners[path] = upload.EndUserID
			}
		}
		return owners[path] == file.Owner.ID
	}
	for i, mention := range mentions[first:] {
		if file := cmp.Or(cached[2*i], cached[2*i+1]); file != nil && mayUse(file, mention.file.Ref.Path) {
			mention.set(*file)
		} else {
			left = append(left, mention)
		}
	}
	return left
}

func (m mention) set(file domain.Attachment) {
	file.Ref = m.file.Ref
	*m.file = file
}

// fill reads one file for all its mentions. A stateless turn caches the outcome.
func (s *Service) fill(ctx context.Context, meter *metering.Meter, scope Scope, mentions []mention) error {
	result := s.process(ctx, meter, scope, mentions[0].file.Ref)
	keys := map[string]bool{}
	for _, mention := range mentions {
		mention.set(result.file)
		keys[mention.messageKey] = true
	}
	if scope.ConversationID != "" || result.err != nil || ctx.Err() != nil {
		return result.err
	}
	// A failure is not held against other messages that name the file.
	if result.file.Status == domain.AttachmentOK {
		keys[mentions[0].fileKey] = true
	}
	var group sync.WaitGroup
	for key := range keys {
		group.Go(func() {
			if err := s.store.CacheFile(ctx, meter.AccountID, scope.EndUser, key, result.file, result.upload); err != nil {
				s.warn(ctx, "attachment not cached", err)
			}
		})
	}
	group.Wait()
	return nil
}

// EndUsersOf lists the end users whose uploads Load has read for a stateless history.
func EndUsersOf(messages []domain.Message) []domain.EndUser {
	var owners []domain.EndUser
	for _, message := range messages {
		for _, file := range message.Attachments {
			if file.Owner.ID != "" {
				owners = append(owners, file.Owner)
			}
		}
	}
	return owners
}
