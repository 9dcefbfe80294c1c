package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/blob/disk"
	"parley/shared/domain"
	"parley/shared/table"
	"parley/shared/table/bolt"
)

// partitionBytes is what one partition takes of transactions in a second.
const partitionBytes = 500 << 10

// strictTable refuses a write that a partition could not take within a second,
// and counts the rows that it deletes, as DynamoDB does.
type strictTable struct {
	table.Table
	// refusedKey, unless it is zero, fails every write that has it.
	refusedKey table.Key
}

func (t *strictTable) Write(ctx context.Context, ops ...table.Op) error {
	size := 0
	for _, op := range ops {
		item := &op.Item
		if item.Key == t.refusedKey {
			return errors.New("throttled")
		}
		if op.Action == table.ActionDelete {
			stored, err := t.Get(ctx, item.Key)
			if err != nil {
				return err
			}
			item = stored[0]
		}
		if item != nil {
			size += item.Size()
		}
	}
	if size > partitionBytes {
		return fmt.Errorf("a transaction of %d bytes", size)
	}
	return t.Table.Write(ctx, ops...)
}

// newChat makes a store that holds one empty chat.
func newChat(t *testing.T) (*Store, domain.Conversation) {
	rows, err := bolt.Open(filepath.Join(t.TempDir(), "table.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, rows.Close()) })
	bucket, err := disk.Open(t.TempDir())
	require.NoError(t, err)
	s := New(&strictTable{Table: rows}, bucket, time.Now)
	chat := domain.Conversation{ID: NewID(), AccountID: NewID(), SparkID: NewID(), Kind: domain.KindChat, UpdatedAt: s.Now()}
	require.NoError(t, s.CreateConversation(t.Context(), chat))
	return s, chat
}

func leaseOf(t *testing.T, s *Store, chat domain.Conversation) *Lease {
	read, err := s.Conversation(t.Context(), chat.AccountID, chat.ID)
	require.NoError(t, err)
	lease, err := s.Lease(t.Context(), *read, RunningTurn{})
	require.NoError(t, err)
	return lease
}

// entriesOf is all that a reader now finds in a chat.
func entriesOf(t *testing.T, s *Store, chat domain.Conversation) []Entry {
	read, err := s.Conversation(t.Context(), chat.AccountID, chat.ID)
	require.NoError(t, err)
	var entries []Entry
	for entry, err := range s.Entries(t.Context(), read.Conversation, Range{First: 1, Last: math.MaxInt64}) {
		require.NoError(t, err)
		entries = append(entries, entry)
	}
	return entries
}

func messagesSaying(text string, count int) []domain.Message {
	messages := make([]domain.Message, count)
	for i := range messages {
		messages[i] = domain.TextMessage(domain.RoleUser, text)
		messages[i].Seq = int64(i + 1)
	}
	return messages
}

func TestALargeCommitGoesInWritesThatDynamoDBTakes(t *testing.T) {
	s, chat := newChat(t)
	require.NoError(t, leaseOf(t, s, chat).Commit(t.Context(), chat, messagesSaying(strings.Repeat("m", 31<<10), 80), nil, nil))
	assert.Len(t, entriesOf(t, s, chat), 80)
}

func TestACommitThatFailsBetweenItsWritesShowsNothing(t *testing.T) {
	s, chat := newChat(t)
	s.table.(*strictTable).refusedKey = messagesOf(chat.AccountID, chat.ID).key(ordinal(200))
	lease := leaseOf(t, s, chat)
	require.Error(t, lease.Commit(t.Context(), chat, messagesSaying("lost", 300), nil, nil))
	require.NoError(t, lease.Release(t.Context()))
	assert.Empty(t, entriesOf(t, s, chat))

	kept := messagesSaying("kept", 2)
	require.NoError(t, leaseOf(t, s, chat).Commit(t.Context(), chat, kept, nil, nil))
	loaded, err := s.Load(t.Context(), chat, entriesOf(t, s, chat))
	require.NoError(t, err)
	assert.Equal(t, kept, loaded)
}

func TestLargeRowsAreSweptInWritesThatDynamoDBTakes(t *testing.T) {
	s, chat := newChat(t)
	for through := range int64(30) {
		_, err := s.SaveCheckpoint(t.Context(), chat, domain.Checkpoint{Through: through + 1, Summary: strings.Repeat("s", 200<<10)})
		require.NoError(t, err)
	}
	require.NoError(t, s.DeleteConversation(t.Context(), chat.AccountID, chat.ID))
	_, err := s.PurgeConversation(t.Context(), chat.AccountID, chat.ID)
	require.NoError(t, err)

	left, err := s.table.Query(t.Context(), table.Query{Partition: conversationPartition(chat.AccountID, chat.ID)})
	require.NoError(t, err)
	assert.Empty(t, left.Items)
}

// fill gives every field within value some content, so that a field which is
// added to a domain type and not to its row fails the round trip.
func fill(random *rand.Rand, value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(strings.Repeat("\"한\x00<", 1+random.IntN(1<<random.IntN(9))))
	case reflect.Bool:
		value.SetBool(true)
	case reflect.Int, reflect.Int64:
		value.SetInt(1 + random.Int64N(1<<60))
	case reflect.Uint8:
		value.SetUint(random.Uint64N(256))
	case reflect.Float64:
		value.SetFloat(random.Float64())
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(random, value.Elem())
	case reflect.Slice:
		count := 1 + random.IntN(2)
		value.Set(reflect.MakeSlice(value.Type(), count, count))
		for i := range count {
			fill(random, value.Index(i))
		}
	case reflect.Map:
		key, element := reflect.New(value.Type().Key()).Elem(), reflect.New(value.Type().Elem()).Elem()
		fill(random, key)
		fill(random, element)
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(key, element)
	default:
		fillStruct(random, value)
	}
}

func fillStruct(random *rand.Rand, value reflect.Value) {
	switch target := value.Addr().Interface().(type) {
	case *domain.Message:
		// A message within a message is a step, which has only a role and parts.
		fill(random, reflect.ValueOf(&target.Role).Elem())
		fill(random, reflect.ValueOf(&target.Parts).Elem())
	case *time.Time:
		*target = time.UnixMilli(random.Int64N(1 << 42)).UTC()
	default:
		fillFields(random, value)
	}
}

func fillFields(random *rand.Rand, value reflect.Value) {
	for i := range value.NumField() {
		// A picture is never stored in a message.
		if field := value.Field(i); field.Type() != reflect.TypeFor[*domain.ImageData]() {
			fill(random, field)
		}
	}
}

func TestEveryFieldOfAMessageReadsBackInlineOrSpilled(t *testing.T) {
	s, chat := newChat(t)
	random := rand.New(rand.NewPCG(1, 1))
	messages := make([]domain.Message, messagesPerWrite+10)
	for i := range messages {
		fillFields(random, reflect.ValueOf(&messages[i]).Elem())
		messages[i].Seq = int64(i + 1)
		messages[i].Chat = domain.ChatRef{} // only recall sets it
		for j := range messages[i].Attachments {
			messages[i].Attachments[j].Owner = domain.EndUser{} // only a stateless turn sets it
		}
	}
	require.NoError(t, leaseOf(t, s, chat).Commit(t.Context(), chat, messages, nil, nil))

	entries := entriesOf(t, s, chat)
	wasSpilled := map[bool]int{}
	for _, entry := range entries {
		wasSpilled[entry.row.Spilled != ""]++
	}
	loaded, err := s.Load(t.Context(), chat, entries)
	require.NoError(t, err)
	require.Len(t, loaded, len(messages))
	for i := range messages {
		require.Equal(t, messages[i], loaded[i])
	}
	assert.Len(t, wasSpilled, 2, "both forms must be tried")
}
