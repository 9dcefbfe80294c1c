package dynamo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"parley/shared/table"
)

// Write implements table.Table. A lone put or delete needs no transaction,
// which would cost twice as much.
func (t *Table) Write(ctx context.Context, ops ...table.Op) error {
	if err := table.ValidateWrite(ops); err != nil || len(ops) == 0 {
		return err
	}
	var err error
	if len(ops) == 1 && ops[0].Action != table.ActionCheck {
		err = retry(ctx, func() error { return t.writeOne(ctx, ops[0]) })
	} else {
		err = t.transact(ctx, ops)
	}
	switch {
	case err == nil:
		return nil
	case conditionFailed(err):
		return table.ErrCondition
	}
	return fmt.Errorf("table: write: %w", err)
}

func (t *Table) writeOne(ctx context.Context, op table.Op) error {
	expression, values := condition(op)
	if op.Action == table.ActionDelete {
		_, err := t.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{
			TableName:                 &t.name,
			Key:                       encodeKey(op.Item.Key),
			ConditionExpression:       expression,
			ExpressionAttributeValues: values,
		})
		return err
	}
	_, err := t.client.PutItem(ctx, &dynamodb.PutItemInput{
		TableName:                 &t.name,
		Item:                      encodeItem(op.Item),
		ConditionExpression:       expression,
		ExpressionAttributeValues: values,
	})
	return err
}

func (t *Table) transact(ctx context.Context, ops []table.Op) error {
	actions := make([]types.TransactWriteItem, len(ops))
	for i, op := range ops {
		actions[i] = t.action(op)
	}
	// Under one token DynamoDB applies a transaction at most once. A cancelled
	// one is over, so the try after it is a new transaction.
	token := rand.Text()
	return retry(ctx, func() error {
		_, err := t.client.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{
			TransactItems:      actions,
			ClientRequestToken: aws.String(token),
		})
		if _, cancelled := errors.AsType[*types.TransactionCanceledException](err); cancelled {
			token = rand.Text()
		}
		return err
	})
}

func (t *Table) action(op table.Op) types.TransactWriteItem {
	expression, values := condition(op)
	switch op.Action {
	case table.ActionDelete:
		return types.TransactWriteItem{Delete: &types.Delete{
			TableName: &t.name, Key: encodeKey(op.Item.Key),
			ConditionExpression: expression, ExpressionAttributeValues: values,
		}}
	case table.ActionCheck:
		return types.TransactWriteItem{ConditionCheck: &types.ConditionCheck{
			TableName: &t.name, Key: encodeKey(op.Item.Key),
			ConditionExpression: expression, ExpressionAttributeValues: values,
		}}
	default:
		return types.TransactWriteItem{Put: &types.Put{
			TableName: &t.name, Item: encodeItem(op.Item),
			ConditionExpression: expression, ExpressionAttributeValues: values,
		}}
	}
}

func condition(op table.Op) (*string, attributes) {
	switch {
	case op.MustBeAbsent:
		return aws.String("attribute_not_exists(" + table.AttrPartition + ")"), nil
	case op.MustExist:
		return aws.String("attribute_exists(" + table.AttrPartition + ")"), nil
	case op.MustHaveRev != "":
		return aws.String(table.AttrRev + " = :rev"), attributes{":rev": text(op.MustHaveRev)}
	}
	return nil, nil
}

// Add implements table.Table.
//
// DynamoDB cannot tell a repeated addition from a new one, so when a reply is
// lost the SDK's retry counts twice. That is the lesser harm: counters enforce
// limits, which a high count never lets anyone pass, while giving up would fail
// a request for each connection that went stale in a frozen function.
func (t *Table) Add(ctx context.Context, key table.Key, deltas map[string]int64, expires time.Time) (map[string]int64, error) {
	if err := table.ValidateAdd(key, deltas); err != nil {
		return nil, err
	}
	names, values := map[string]string{}, attributes{}
	var additions []string
	for name, delta := range deltas {
		placeholder := "n" + strconv.Itoa(len(additions))
		names["#"+placeholder] = table.AttrCountPrefix + name
		values[":"+placeholder] = number(delta)
		additions = append(additions, "#"+placeholder+" :"+placeholder)
	}
	expression := "ADD " + strings.Join(additions, ", ")
	if !expires.IsZero() {
		expression += " SET #expires = :expires"
		names["#expires"] = table.AttrExpires
		values[":expires"] = number(expires.Unix())
	}

	var out *dynamodb.UpdateItemOutput
	err := retry(ctx, func() (err error) {
		out, err = t.client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
			TableName:                 &t.name,
			Key:                       encodeKey(key),
			UpdateExpression:          &expression,
			ExpressionAttributeNames:  names,
			ExpressionAttributeValues: values,
			ReturnValues:              types.ReturnValueAllNew,
		})
		return err
	})
	if hasCode(err, "ValidationException") && strings.Contains(err.Error(), "exceeded the maximum allowed size") {
		return nil, table.ErrItemFull
	}
	if err != nil {
		return nil, fmt.Errorf("table: add: %w", err)
	}
	item, err := decodeItem(out.Attributes)
	return item.Counts, err
}
