package store

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"parley/shared/blob"
	"parley/shared/domain"
	"parley/shared/table"
)

// docs/architecture.md lists the access patterns that these keys serve.

// A span is the rows of one partition whose sort keys share a prefix.
type span struct {
	partition string
	prefix    string
}

func (s span) key(rest string) table.Key {
	return table.Key{Partition: s.partition, Sort: s.prefix + rest}
}

// within narrows a span.
func (s span) within(prefix string) span { return span{s.partition, s.prefix + prefix} }

// query selects the whole span. Sort keys are printable ASCII, so DEL ends it.
func (s span) query() table.Query {
	return table.Query{Partition: s.partition, From: s.prefix, To: s.prefix + "\x7f"}
}

// between selects the rows whose keys end in an ordinal from first through last.
func (s span) between(first, last int64) table.Query {
	return table.Query{Partition: s.partition, From: s.prefix + ordinal(first), To: s.prefix + ordinal(last)}
}

// rest is what follows the prefix in an item's sort key.
func (s span) rest(item table.Item) string {
	return strings.TrimPrefix(item.Sort, s.prefix)
}

// digest stands in a key for a caller's text, which may be long, may hold any
// character, and may be personal.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// KeyDigest is the digest of a caller's own key or id, and is empty for none.
func KeyDigest(key string) string {
	if key == "" {
		return ""
	}
	return digest(key)
}

// ordinal writes a number so that it sorts as text.
func ordinal(number int64) string { return fmt.Sprintf("%016d", number) }

func accountDirectory() span { return span{"directory", "account#"} }
func teamDirectory() span    { return span{"directory", "team#"} }

func apiKeyKey(hash string) table.Key { return table.Key{Partition: "key#" + hash, Sort: "key"} }

func accountPartition(id string) string { return "account#" + id }
func accountKey(id string) table.Key {
	return table.Key{Partition: accountPartition(id), Sort: "account"}
}
func accountKeys(id string) span  { return span{accountPartition(id), "key#"} }
func ownSparks(id string) span    { return span{accountPartition(id), "spark#"} }
func sharedSparks(id string) span { return span{accountPartition(id), "shared#"} }
func accountSlugs(id string) span { return span{accountPartition(id), "slug#"} }

func endUserKey(accountID string, endUser EndUserRef) table.Key {
	return table.Key{Partition: accountPartition(accountID), Sort: "enduser#" + string(endUser)}
}

// An upload has a root row by id, which also orders the list, and a row by path
// and owner that points to it. Both are written and removed together.
func accountUploads(id string) span { return span{accountPartition(id), "upload#"} }
func uploadsAt(accountID, path string) span {
	return span{accountPartition(accountID), "path#" + digest(path)}
}
func uploadPathKey(accountID, endUserID, path string) table.Key {
	return uploadsAt(accountID, path).key("#" + KeyDigest(endUserID))
}

// format1UploadPathKey is from when a path had one upload, whoever owned it.
func format1UploadPathKey(accountID, path string) table.Key {
	return uploadsAt(accountID, path).key("")
}

func teamPartition(id string) string { return "team#" + id }
func teamKey(id string) table.Key    { return table.Key{Partition: teamPartition(id), Sort: "team"} }
func teamSparks(id string) span      { return span{teamPartition(id), "spark#"} }

func sparkPartition(id string) string { return "spark#" + id }
func sparkKey(id string) table.Key    { return table.Key{Partition: sparkPartition(id), Sort: "spark"} }
func sparkShares(id string) span      { return span{sparkPartition(id), "share#"} }
func manifestKey(sparkID string) table.Key {
	return table.Key{Partition: sparkPartition(sparkID), Sort: "manifest"}
}

func knowledgeItems(sparkID string) span { return span{sparkPartition(sparkID), "item#"} }
func orphansOf(sparkID string) span      { return span{sparkPartition(sparkID), "loose#"} }
func externalIDKey(sparkID, externalID string) table.Key {
	return table.Key{Partition: sparkPartition(sparkID), Sort: "external#" + digest(externalID)}
}
func upkeepClaimKey(sparkID string) table.Key {
	return table.Key{Partition: sparkPartition(sparkID), Sort: "embedding"}
}

// sparkBodyKey holds the whole of a spark that is too large for its root row.
func sparkBodyKey(id string) table.Key {
	return table.Key{Partition: sparkPartition(id), Sort: "body"}
}

// A partition takes 1,000 write units a second, so what every turn writes is
// spread over several. These numbers are part of the stored format.
const (
	shardCount      = 16
	usageShardCount = 8
)

func shardOf(id string) int { return int(crc32.ChecksumIEEE([]byte(id)) % shardCount) }

func shardPartition(partition string, shard int) string { return partition + "#" + strconv.Itoa(shard) }

// shardSpans is the same span in each shard of a partition.
func shardSpans(partition string, shards int, prefix string) []span {
	spans := make([]span, shards)
	for shard := range spans {
		spans[shard] = span{shardPartition(partition, shard), prefix}
	}
	return spans
}

func ratePartition(accountID string) string { return "rate#" + accountID }
func rateKey(accountID string, window time.Time) table.Key {
	return table.Key{Partition: ratePartition(accountID), Sort: ordinal(window.Unix())}
}

func usagePartition(accountID string) string { return "usage#" + accountID }
func accountUsage(accountID string) []span {
	return shardSpans(usagePartition(accountID), usageShardCount, "day#")
}

// format1Usage has a row for each day and model. It is only read.
func format1Usage(accountID string) span { return span{usagePartition(accountID), "day#"} }

func endUserCountersPartition(accountID string) string { return "counters#" + accountID }

// endUserCounters are in order of generation, so that an erasure finds the earlier ones.
func endUserCounters(accountID string, endUser EndUserRef) span {
	return span{shardPartition(endUserCountersPartition(accountID), shardOf(string(endUser))), string(endUser) + "#"}
}

func endUserUsage(accountID string, endUser domain.EndUser) span {
	return endUserCounters(accountID, RefOfEndUser(endUser.ID)).within(ordinal(endUser.Generation) + "#day#")
}

func endUserRateKey(accountID string, token *domain.Token, window time.Time) table.Key {
	return endUserCounters(accountID, RefOfEndUser(token.EndUserID)).key(ordinal(token.Generation) + "#rate#" + ordinal(window.Unix()))
}

// A conversation's partition has its account in it, so another account's id finds nothing.
func conversationPartition(accountID, id string) string {
	return "conversation#" + accountID + "#" + id
}

func conversationKey(accountID, id string) table.Key {
	return table.Key{Partition: conversationPartition(accountID, id), Sort: "conversation"}
}
func messagesOf(accountID, id string) span {
	return span{conversationPartition(accountID, id), "message#"}
}
func checkpointsOf(accountID, id string) span {
	return span{conversationPartition(accountID, id), "summary#"}
}
func idempotencyRecordKey(c domain.Conversation, key string) table.Key {
	return span{conversationPartition(c.AccountID, c.ID), "replay#"}.key(digest(key))
}

// activityPartition is sharded by conversation. Format 1 used it whole.
func activityPartition(accountID string) string { return "activity#" + accountID }

func format1ChatActivity(accountID, sparkID, endUserID string) span {
	return span{activityPartition(accountID), "chats#" + sparkID + "#" + KeyDigest(endUserID) + "#"}
}

func format1ThreadActivity(accountID, origin string) span {
	return span{activityPartition(accountID), "threads#" + hex.EncodeToString([]byte(origin)) + "#"}
}

// expiring lists, for the whole stage, the chats that have a lifetime of their own.
func expiring(shard int) span { return span{shardPartition(expiryPartition, shard), ""} }

const expiryPartition = "expiry"

// Holding rows never move, so an erasure that follows them misses nothing.
func holdingsPartition(accountID string) string { return "holdings#" + accountID }

func holdingsOf(accountID string, endUser EndUserRef) span {
	return span{holdingsPartition(accountID), string(endUser) + "#"}
}

func holdingsOfKind(accountID string, endUser EndUserRef, kind HoldingKind) span {
	all := holdingsOf(accountID, endUser)
	return span{all.partition, all.prefix + string(kind) + "#"}
}

func holdingKey(accountID string, endUser EndUserRef, holding Holding) table.Key {
	return holdingsOfKind(accountID, endUser, holding.Kind).key(holding.ID)
}

func scratchOf(accountID string) span { return span{"scratch#" + accountID, ""} }

// AccountPrefix starts the key of every lasting object of an account's own.
func AccountPrefix(accountID string) string { return "accounts/" + accountID + "/" }

// ConversationPrefix starts the key of every object of a conversation.
func ConversationPrefix(accountID, id string) string {
	return AccountPrefix(accountID) + "conversations/" + id + "/"
}

// UploadKey is the object that holds an upload's bytes.
func UploadKey(accountID, id string) string {
	return AccountPrefix(accountID) + "uploads/" + id + "/file"
}

// SparkPrefix starts the key of every object of a spark's knowledge.
func SparkPrefix(sparkID string) string { return "sparks/" + sparkID + "/" }

func segmentPrefix(sparkID string) string     { return SparkPrefix(sparkID) + "segments/" }
func sourceKey(sparkID, itemID string) string { return SparkPrefix(sparkID) + "sources/" + itemID }

// ScratchPrefix starts the key of every object that an account's stateless
// calls leave behind. They last about two days.
func ScratchPrefix(accountID string) string {
	return blob.TemporaryPrefix + AccountPrefix(accountID)
}

// EndUserScratchPrefix is the part of ScratchPrefix that an end user's erasure
// deletes. For no end user it is ScratchPrefix.
func EndUserScratchPrefix(accountID string, endUser domain.EndUser) string {
	if endUser.ID == "" {
		return ScratchPrefix(accountID)
	}
	return ownedScratchPrefix(accountID, scratchOwnerOf(endUser))
}

// ownedScratchPrefix is where scratch rows keep their objects. An account's own
// are apart from format 1's, of which nothing says whose they are.
func ownedScratchPrefix(accountID string, owner scratchOwner) string {
	if owner == "" {
		return ScratchPrefix(accountID) + "account/"
	}
	return ScratchPrefix(accountID) + "end-users/" + string(owner) + "/"
}

// format1ScratchPrefixes hold the objects of format 1's scratch rows.
func format1ScratchPrefixes(accountID string) []string {
	return convert([]string{"bodies/", "files/", "uploads/"}, func(folder string) string { return ScratchPrefix(accountID) + folder })
}

func format1CachedUploadPrefix(accountID, uploadID string) string {
	return ScratchPrefix(accountID) + "uploads/" + uploadID + "/"
}
