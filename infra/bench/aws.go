package main

import (
	"context"
	"crypto/md5"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"parley/infra/client"
	"parley/shared/blob"
	"parley/shared/queue"
	"parley/shared/stage"
	rows "parley/shared/table"
)

// awsName is the name of the table, the bucket and the secret.
const awsName = "bench"

// awsStandIn answers the calls that Parley's AWS adapters make, from the ports
// of an embedded stage, whose workers do the queued jobs. It is here because
// moto takes longer over a function's first calls than the function takes to
// start. It checks nothing: `make test-aws` holds the adapters to AWS's rules.
type awsStandIn struct{ stage.Ports }

type attribute struct {
	S string `json:",omitzero"`
	N string `json:",omitzero"`
	B []byte `json:",omitzero"`
}

type attributes map[string]attribute

// awsCall has the fields of every call that is in JSON.
type awsCall struct {
	Key, Item, ExclusiveStartKey attributes
	ConditionExpression          string
	ExpressionAttributeNames     map[string]string
	ExpressionAttributeValues    attributes
	RequestItems                 map[string]struct{ Keys []attributes }
	TransactItems                []map[string]awsCall
	ScanIndexForward             bool
	Limit                        int

	Queue        queue.Name `json:"QueueUrl"`
	MessageBody  string
	DelaySeconds int64
}

func (a awsStandIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var err error
	if _, operation, isJSON := strings.Cut(r.Header.Get("X-Amz-Target"), "."); isJSON {
		err = a.serveJSON(w, r, operation)
	} else {
		err = a.serveObject(w, r)
	}
	switch {
	case errors.Is(err, rows.ErrCondition):
		http.Error(w, `{"__type":"ConditionalCheckFailedException"}`, http.StatusBadRequest)
	case errors.Is(err, blob.ErrNotFound):
		http.Error(w, `<Error><Code>NoSuchKey</Code></Error>`, http.StatusNotFound)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func (a awsStandIn) serveObject(w http.ResponseWriter, r *http.Request) error {
	objectKey := strings.TrimPrefix(r.URL.Path, "/"+awsName+"/")
	switch r.Method {
	case http.MethodPut:
		return a.Bucket.Put(r.Context(), objectKey, readBody(r))
	case http.MethodGet, http.MethodHead:
		data, err := a.Bucket.Get(r.Context(), objectKey)
		if err == nil {
			w.Header().Set("Content-Length", strconv.Itoa(len(data)))
			_, err = w.Write(data)
		}
		return err
	case http.MethodPost:
		var deleted struct {
			Keys []string `xml:"Object>Key"`
		}
		if err := xml.Unmarshal(readBody(r), &deleted); err != nil {
			return err
		}
		return a.Bucket.Delete(r.Context(), deleted.Keys...)
	}
	return fmt.Errorf("no stand-in for %s of an object", r.Method)
}

func (a awsStandIn) serveJSON(w io.Writer, r *http.Request, operation string) error {
	var in awsCall
	if err := json.Unmarshal(readBody(r), &in); err != nil {
		return err
	}
	out, err := a.do(r.Context(), operation, in)
	if err != nil {
		return err
	}
	return json.MarshalWrite(w, out)
}

func (a awsStandIn) do(ctx context.Context, operation string, in awsCall) (client.Object, error) {
	switch operation {
	case "GetSecretValue":
		return client.Object{"SecretString": `{"OPENAI_API_KEY":"` + key + `"}`}, nil
	case "SendMessage":
		var job queue.Job
		if err := json.Unmarshal([]byte(in.MessageBody), &job); err != nil {
			return nil, err
		}
		err := a.Queue.Send(ctx, in.Queue, job, time.Duration(in.DelaySeconds)*time.Second)
		return client.Object{"MD5OfMessageBody": fmt.Sprintf("%x", md5.Sum([]byte(in.MessageBody)))}, err
	case "GetItem":
		found, err := a.get(ctx, in.Key)
		if len(found) == 0 {
			return client.Object{}, err
		}
		return client.Object{"Item": found[0]}, err
	case "BatchGetItem":
		found, err := a.get(ctx, in.RequestItems[awsName].Keys...)
		return client.Object{"Responses": client.Object{awsName: found}}, err
	case "Query":
		return a.query(ctx, in)
	case "UpdateItem":
		return a.add(ctx, in)
	case "PutItem", "DeleteItem":
		return nil, a.Table.Write(ctx, in.op(strings.TrimSuffix(operation, "Item")))
	case "TransactWriteItems":
		var ops []rows.Op
		for _, entry := range in.TransactItems {
			for action, step := range entry {
				ops = append(ops, step.op(action))
			}
		}
		return nil, a.Table.Write(ctx, ops...)
	}
	return nil, fmt.Errorf("no stand-in for %s", operation)
}

func (a awsStandIn) get(ctx context.Context, wanted ...attributes) ([]attributes, error) {
	var keys []rows.Key
	for _, each := range wanted {
		keys = append(keys, each.key())
	}
	items, err := a.Table.Get(ctx, keys...)
	var found []attributes
	for _, item := range items {
		if item != nil {
			found = append(found, attributesOf(*item))
		}
	}
	return found, err
}

func (a awsStandIn) query(ctx context.Context, in awsCall) (client.Object, error) {
	values := in.ExpressionAttributeValues
	page, err := a.Table.Query(ctx, rows.Query{
		Partition: values[":partition"].S, From: values[":from"].S, To: values[":to"].S,
		Descending: !in.ScanIndexForward, After: in.ExclusiveStartKey.key().Sort, Limit: in.Limit,
	})
	var found []attributes
	for _, item := range page.Items {
		found = append(found, attributesOf(item))
	}
	out := client.Object{"Items": found}
	if page.More {
		out["LastEvaluatedKey"] = attributesOf(rows.Item{Key: page.Items[len(found)-1].Key})
	}
	return out, err
}

func (a awsStandIn) add(ctx context.Context, in awsCall) (client.Object, error) {
	deltas := map[string]int64{}
	for placeholder, name := range in.ExpressionAttributeNames {
		if counter, ok := strings.CutPrefix(name, rows.AttrCountPrefix); ok {
			deltas[counter] = in.ExpressionAttributeValues[":"+placeholder[1:]].number()
		}
	}
	counts, err := a.Table.Add(ctx, in.Key.key(), deltas, in.ExpressionAttributeValues[":expires"].time())
	return client.Object{"Attributes": attributesOf(rows.Item{Key: in.Key.key(), Counts: counts})}, err
}

func (in awsCall) op(action string) rows.Op {
	op := rows.Check(in.Key.key())
	switch action {
	case "Put":
		item := in.Item
		op = rows.Put(rows.Item{Key: item.key(), Rev: item[rows.AttrRev].S, Data: item[rows.AttrData].B, Expires: item[rows.AttrExpires].time()})
	case "Delete":
		op = rows.Delete(in.Key.key())
	}
	op.MustBeAbsent = strings.HasPrefix(in.ConditionExpression, "attribute_not_exists")
	op.MustExist = strings.HasPrefix(in.ConditionExpression, "attribute_exists")
	op.MustHaveRev = in.ExpressionAttributeValues[":rev"].S
	return op
}

func (a attributes) key() rows.Key {
	return rows.Key{Partition: a[rows.AttrPartition].S, Sort: a[rows.AttrSort].S}
}

// number is zero for an attribute that is absent.
func (a attribute) number() int64 {
	n, _ := strconv.ParseInt(a.N, 10, 64)
	return n
}

func (a attribute) time() time.Time {
	if a.N == "" {
		return time.Time{}
	}
	return time.Unix(a.number(), 0)
}

func attributesOf(item rows.Item) attributes {
	encoded := attributes{rows.AttrPartition: {S: item.Partition}, rows.AttrSort: {S: item.Sort}}
	if item.Rev != "" {
		encoded[rows.AttrRev] = attribute{S: item.Rev}
	}
	if len(item.Data) > 0 {
		encoded[rows.AttrData] = attribute{B: item.Data}
	}
	if !item.Expires.IsZero() {
		encoded[rows.AttrExpires] = attribute{N: strconv.FormatInt(item.Expires.Unix(), 10)}
	}
	for name, count := range item.Counts {
		encoded[rows.AttrCountPrefix+name] = attribute{N: strconv.FormatInt(count, 10)}
	}
	return encoded
}
