package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"parley/shared/domain"
	"parley/shared/table"
)

// A profile is what is remembered from the chats that one end user has with one
// spark and filter: a recall index and memories, a row for each. Jobs keep them
// up to date. A write that takes something from a chat also puts a row there that
// names the chat as changed, which hides its part until a job has been through it.

// Profile names a profile.
type Profile struct {
	AccountID  string
	EndUser    EndUserRef
	Generation int64
	SparkID    string
	Filter     string // a digest
}

// ProfileJob is the kind of the summarizer's job that goes through the changes of the profile whose Ref is its ID.
const ProfileJob = "profile"

// anyFilter is the Filter of the memories that an account adds, which every chat with the spark has.
const anyFilter = "any"

// Profile is the one that a chat with an end user belongs to.
func (c Conversation) Profile() Profile {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(c.Filter)) {
		pairs = append(pairs, key, c.Filter[key])
	}
	return Profile{c.AccountID, RefOfEndUser(c.EndUserID), c.generation, c.SparkID, digest(string(encode(pairs)))}
}

// AddedProfile has the memories that an account adds.
func AddedProfile(accountID string, endUser domain.EndUser, sparkID string) Profile {
	return Profile{accountID, RefOfEndUser(endUser.ID), endUser.Generation, sparkID, anyFilter}
}

// Ref names the profile within its account, as in a job.
func (p Profile) Ref() string {
	return strings.Join([]string{string(p.EndUser), ordinal(p.Generation), p.SparkID, p.Filter}, "#")
}

// ProfileOfRef reads the start of a text that begins with a Ref.
func ProfileOfRef(accountID, ref string) Profile {
	parts := append(strings.Split(ref, "#"), "", "", "")
	generation, _ := strconv.ParseInt(parts[1], 10, 64) // a Ref has a number there
	return Profile{accountID, EndUserRef(parts[0]), generation, parts[2], parts[3]}
}

func memoryPartition(accountID string) string { return "memory#" + accountID }

func endUserMemory(accountID string, endUser EndUserRef, kind string) span {
	return span{shardPartition(memoryPartition(accountID), shardOf(string(endUser))), kind + "#" + string(endUser) + "#"}
}

// The kinds of row in a memory partition.
const (
	profileRows = "profile"
	segmentRows = "segment"
)

func (p Profile) span(kind string) span {
	return span{endUserMemory(p.AccountID, p.EndUser, kind).partition, kind + "#" + p.Ref() + "#"}
}

// A query is no snapshot. Changes sort first and are removed last, so a reader
// that misses one sees the rows that a job has put right.
func (p Profile) changes() span          { return p.span(profileRows).within("changed#") }
func (p Profile) indexKey() table.Key    { return p.span(profileRows).key("index") }
func (p Profile) memoriesKey() table.Key { return p.span(profileRows).key("memories") }

// Change says that a chat may have lost what its profile has of it.
type Change struct {
	ChatID string `json:"chat"`
	// HidesMemories is false where the same write has seen to those.
	HidesMemories bool `json:"memories,omitzero"`
	rev           string
}

func (p Profile) changeKey(change Change) table.Key {
	return p.changes().key(change.ChatID + "#" + strconv.FormatBool(change.HidesMemories))
}

// markChanged also refuses what jobs have made from the chat as it was.
func markChanged(next *Conversation, profile Profile, hidesMemories bool) []table.Op {
	if !next.memory.IsRemembered || profile.EndUser == "" {
		return nil
	}
	next.memory.Changes++
	change := Change{ChatID: next.ID, HidesMemories: hidesMemories}
	return []table.Op{table.Put(newItem(profile.changeKey(change), change))}
}

// ProfileIndex is a profile's recall index.
type ProfileIndex struct {
	// ID is new when the index starts again from nothing.
	ID   string `json:"id"`
	Data []byte `json:"data,omitzero"`
	// IsComplete says that the chats from before the index have been added.
	IsComplete bool `json:"complete,omitzero"`
}

// ProfileState is a profile as it was read.
type ProfileState struct {
	Profile
	Changes  []Change
	Index    ProfileIndex
	Memories []domain.Memory
	indexRev string
}

// VisibleMemories are those that no change hides, replaced or not.
func (p ProfileState) VisibleMemories() []domain.Memory {
	return domain.WithoutMemories(p.Memories, func(memory domain.Memory) bool {
		return slices.ContainsFunc(p.Changes, func(change Change) bool { return change.HidesMemories && change.ChatID == memory.Chat.ID })
	})
}

func (p *ProfileState) add(item table.Item) (err error) {
	switch item.Key {
	case p.indexKey():
		p.Index, err = decodeBytes[ProfileIndex](item.Data)
		p.indexRev = item.Rev
	case p.memoriesKey():
		p.Memories, err = p.decodeMemories(&item)
	default:
		var change Change
		change, err = decodeBytes[Change](item.Data)
		change.rev = item.Rev
		p.Changes = append(p.Changes, change)
	}
	return err
}

// ReadProfile reads a profile in one round trip.
func (s *Store) ReadProfile(ctx context.Context, profile Profile) (ProfileState, error) {
	state := ProfileState{Profile: profile}
	err := forEach(s.each(ctx, profile.span(profileRows).query()), state.add)
	return state, err
}

// ReadChatProfiles reads in one round trip a chat's profile, and the one that its account adds to.
func (s *Store) ReadChatProfiles(ctx context.Context, c Conversation) (own, added ProfileState, err error) {
	added.Profile = c.Profile()
	added.Filter = anyFilter
	var group errgroup.Group
	group.Go(func() (err error) {
		added, err = s.ReadProfile(ctx, added.Profile)
		return err
	})
	own, err = s.ReadProfile(ctx, c.Profile())
	err = cmp.Or(group.Wait(), err)
	return own, added, err
}

// Profiles reads all of an end user's, but for those that have been erased.
func (s *Store) Profiles(ctx context.Context, accountID string, endUser EndUserRef) ([]ProfileState, error) {
	generation, err := s.Generation(ctx, accountID, endUser)
	if err != nil {
		return nil, err
	}
	var states []ProfileState
	for item, err := range s.each(ctx, endUserMemory(accountID, endUser, profileRows).within(ordinal(generation)+"#").query()) {
		if err != nil {
			return nil, err
		}
		profile := ProfileOfRef(accountID, strings.TrimPrefix(item.Sort, profileRows+"#"))
		if len(states) == 0 || states[len(states)-1].Profile != profile {
			states = append(states, ProfileState{Profile: profile})
		}
		if err := states[len(states)-1].add(item); err != nil {
			return nil, err
		}
	}
	return states, nil
}

// DeleteChanges shows again the chats that a job has been through, unless they have changed anew.
func (s *Store) DeleteChanges(ctx context.Context, profile Profile, changes []Change) error {
	for _, change := range changes {
		if err := ignoreCondition(s.write(ctx, table.Delete(profile.changeKey(change)).IfRev(change.rev))); err != nil {
			return err
		}
	}
	return nil
}

// profileLinkRow is the part of a conversation's root row that ties it to its profile.
type profileLinkRow struct {
	IsRemembered bool  `json:"remembered,omitzero"`
	Changes      int64 `json:"changes,omitzero"`
}

// IsRemembered reports whether a profile may have something of the chat.
func (c Conversation) IsRemembered() bool { return c.memory.IsRemembered && c.EndUserID != "" }

// StartRemembering must come before a job reads a chat for its profile. It returns the chat as it then is.
func (s *Store) StartRemembering(ctx context.Context, read Conversation) (Conversation, error) {
	if read.memory.IsRemembered {
		return read, nil
	}
	return s.changeConversation(ctx, read, func(next *Conversation) ([]table.Op, error) {
		next.memory.IsRemembered = true
		return nil, nil
	})
}

// ErrOutdated means that a chat or a profile has changed since a job read it.
var ErrOutdated = errors.New("store: the chat or its profile has changed")

// checkUnchanged is the condition that a chat, which may be nil, has at most been added to.
func (s *Store) checkUnchanged(ctx context.Context, c *Conversation) ([]table.Op, error) {
	if c == nil {
		return nil, nil
	}
	fresh, err := s.Conversation(ctx, c.AccountID, c.ID)
	if err != nil || fresh == nil || fresh.memory != c.memory || fresh.Profile() != c.Profile() {
		return nil, cmp.Or(err, ErrOutdated)
	}
	return []table.Op{table.Check(c.key()).IfRev(fresh.rev)}, nil
}

// checkGeneration is the condition that a profile's end user has not been erased.
func (s *Store) checkGeneration(ctx context.Context, profile Profile) (table.Op, error) {
	generation, unchanged, err := s.readGeneration(ctx, profile.AccountID, profile.EndUser)
	if err == nil && generation != profile.Generation {
		err = domain.NotFound("End user")
	}
	return unchanged, err
}

// PurgeProfiles removes an end user's profiles from before a generation.
func (s *Store) PurgeProfiles(ctx context.Context, accountID string, endUser EndUserRef, generation int64) error {
	for earlier := range generation {
		if err := s.deletePrefixes(ctx, Profile{AccountID: accountID, EndUser: endUser, Generation: earlier}.SegmentPrefix()); err != nil {
			return err
		}
	}
	for _, kind := range []string{profileRows, segmentRows} {
		rows := endUserMemory(accountID, endUser, kind)
		if err := s.deleteRange(ctx, table.Query{Partition: rows.partition, From: rows.prefix, To: rows.prefix + ordinal(generation)}); err != nil {
			return err
		}
	}
	return nil
}
