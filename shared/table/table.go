// Package table is the narrow port under the store: get, query by key range,
// conditional all-or-nothing write, and atomic counter.
//
// Its adapters are DynamoDB (table/dynamo) and an embedded file (table/bolt).
// DynamoDB's limits bind both, so local mode accepts nothing that AWS would
// refuse. Every read is strongly consistent.
package table

import (
	"context"
	"errors"
	"time"
)

// DynamoDB's limits.
const (
	MaxItemBytes  = 400 << 10
	MaxWriteOps   = 100
	MaxWriteBytes = 4 << 20
	MaxPageBytes  = 1 << 20
)

// ErrCondition means that a condition of a write did not hold and nothing was written.
var ErrCondition = errors.New("table: condition failed")

// ErrItemFull means that an Add would take its item past MaxItemBytes, and added nothing.
var ErrItemFull = errors.New("table: the item has no room for these counters")

// Table is implemented by each adapter. Adapters retry throttling and
// transaction conflicts themselves. After any error from Write but
// ErrCondition the outcome is unknown; and since an adapter may repeat a call
// whose reply was lost, ErrCondition can be the write meeting its own result.
// A caller that must know reads the item back and compares Rev.
type Table interface {
	// Get reads any number of keys, which may repeat, in one round trip. The result
	// has one entry for each key, in order: nil where there is no item.
	Get(ctx context.Context, keys ...Key) ([]*Item, error)
	// Query reads one page of a partition, in order of sort key.
	Query(ctx context.Context, query Query) (Page, error)
	// Write applies all operations or none, and returns once they are durable.
	// No two may have the same key.
	Write(ctx context.Context, ops ...Op) error
	// Add adds to an item's counters atomically, creating the item if need be,
	// and returns all its counters. A counter item is never the target of Put.
	// An expires that is not zero replaces the item's. Rarely, when DynamoDB's
	// reply is lost, the deltas are added twice. It may return ErrItemFull.
	Add(ctx context.Context, key Key, deltas map[string]int64, expires time.Time) (map[string]int64, error)
}

// Scrubber is a Table in whose files deleted items stay readable for a time.
type Scrubber interface {
	// Scrub overwrites all that was deleted or replaced before the call. Its cost
	// grows with the whole table.
	Scrub(ctx context.Context) error
}

// Key addresses an item. Neither half may be empty.
type Key struct {
	Partition string
	Sort      string
}

// Item is a row. Its Data is opaque to the table.
type Item struct {
	Key
	// Rev is chosen by the writer and compared by conditions.
	Rev  string
	Data []byte
	// Counts holds the counters of an item made by Add.
	Counts map[string]int64
	// Expires, to the second, lets the table remove the item some time later.
	// Until then it is still returned, so readers compare it themselves.
	Expires time.Time
}

// Query selects the items of a partition whose sort key is within From and
// To, both inclusive. An empty bound is open; From above To selects nothing.
type Query struct {
	Partition  string
	From, To   string
	Descending bool
	// After, a sort key, resumes just past that key.
	After string
	// Limit caps the number of items; zero leaves only MaxPageBytes.
	Limit int
}

// Page is a run of items.
type Page struct {
	Items []Item
	// More says that the page ended at a limit. The next may still be empty.
	More bool
}

// Action is what an Op does to its item.
type Action int

// The actions of an Op.
const (
	ActionPut Action = iota
	ActionDelete
	ActionCheck
)

// Op is one step of a write.
type Op struct {
	Action Action
	Item   Item // only the Key, unless Action is ActionPut

	// At most one condition is set.
	MustBeAbsent bool
	MustExist    bool
	MustHaveRev  string
}

// Put stores an item, replacing any with its key.
func Put(item Item) Op { return Op{Action: ActionPut, Item: item} }

// Delete removes an item. A missing item is no error.
func Delete(key Key) Op { return Op{Action: ActionDelete, Item: Item{Key: key}} }

// Check changes nothing; it must be given a condition on an item.
func Check(key Key) Op { return Op{Action: ActionCheck, Item: Item{Key: key}} }

// IfAbsent requires that no item has the key.
func (op Op) IfAbsent() Op {
	op.MustBeAbsent = true
	return op
}

// IfExists requires that an item has the key.
func (op Op) IfExists() Op {
	op.MustExist = true
	return op
}

// IfRev requires that the item exists with the given Rev. An empty rev, which
// is what a reader has of a missing item, requires that it is absent.
func (op Op) IfRev(rev string) Op {
	op.MustHaveRev = rev
	op.MustBeAbsent = rev == ""
	return op
}
