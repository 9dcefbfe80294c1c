package moto

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/go-json-experiment/json"

	"parley/infra/stack"
	"parley/shared/config"
	"parley/shared/queue"
)

// Resources are one stage's table, bucket, queues and secret, with clients for them.
type Resources struct {
	AccessKeyID string
	Config      aws.Config
	DynamoDB    *dynamodb.Client
	S3          *s3.Client
	SQS         *sqs.Client
	Secrets     *secretsmanager.Client

	Stack  string
	Table  string
	Bucket string
	Secret string                // its ARN
	Queues map[queue.Name]string // their URLs
}

// Create makes a stage's resources. The name, in lower case, is unique on the server.
func (s *Server) Create(ctx context.Context, template *stack.Template, name string) (*Resources, error) {
	endpoint := s.Config()
	made := &Resources{
		AccessKeyID: s.AccessKeyID,
		Config:      endpoint,
		DynamoDB:    dynamodb.NewFromConfig(endpoint),
		S3:          s3.NewFromConfig(endpoint, func(options *s3.Options) { options.UsePathStyle = true }),
		SQS:         sqs.NewFromConfig(endpoint),
		Secrets:     secretsmanager.NewFromConfig(endpoint),
		Stack:       name,
		Table:       name,
		Bucket:      name,
		Queues:      map[queue.Name]string{},
	}
	_, err := made.S3.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &made.Bucket})
	err = errors.Join(err,
		made.createTable(ctx, template.Resources["Table"]),
		made.createSecret(ctx, template.Resources["Secret"]))
	for _, id := range template.OfType("AWS::SQS::Queue") {
		if name, isWorkQueue := QueueName(id); isWorkQueue {
			err = errors.Join(err, made.createQueue(ctx, name, template.Resources[id]))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("create resources on moto: %w", err)
	}
	return made, nil
}

// QueueName is the queue that a logical id such as IngestQueue stands for, if any.
func QueueName(logicalID string) (queue.Name, bool) {
	name, isWorkQueue := strings.CutSuffix(logicalID, "Queue")
	return queue.Name(strings.ToLower(name)), isWorkQueue
}

func (r *Resources) createTable(ctx context.Context, described stack.Resource) error {
	table := dynamodb.CreateTableInput{TableName: &r.Table}
	expiry := dynamodb.UpdateTimeToLiveInput{TableName: &r.Table}
	if err := errors.Join(described.Decode(&table), described.Decode(&expiry)); err != nil {
		return err
	}
	table.SSESpecification = nil // CloudFormation and the API spell it differently, and moto encrypts nothing
	if _, err := r.DynamoDB.CreateTable(ctx, &table); err != nil {
		return err
	}
	_, err := r.DynamoDB.UpdateTimeToLive(ctx, &expiry)
	return err
}

func (r *Resources) createSecret(ctx context.Context, described stack.Resource) error {
	secret := secretsmanager.CreateSecretInput{Name: &r.Stack}
	if err := described.Decode(&secret); err != nil {
		return err
	}
	created, err := r.Secrets.CreateSecret(ctx, &secret)
	if err != nil {
		return err
	}
	r.Secret = aws.ToString(created.ARN)
	return nil
}

func (r *Resources) createQueue(ctx context.Context, name queue.Name, described stack.Resource) error {
	var properties struct{ VisibilityTimeout int }
	if err := described.Decode(&properties); err != nil {
		return err
	}
	created, err := r.SQS.CreateQueue(ctx, &sqs.CreateQueueInput{
		QueueName:  aws.String(r.Stack + "-" + string(name)),
		Attributes: map[string]string{"VisibilityTimeout": strconv.Itoa(properties.VisibilityTimeout)},
	})
	if err != nil {
		return err
	}
	r.Queues[name] = aws.ToString(created.QueueUrl)
	return nil
}

// PutKeys replaces the provider keys in the secret.
func (r *Resources) PutKeys(ctx context.Context, keys config.Keys) error {
	encoded, err := json.Marshal(keys)
	if err != nil {
		return err
	}
	_, err = r.Secrets.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: &r.Secret, SecretString: aws.String(string(encoded))})
	return err
}

// Variables is the environment in which a function uses these resources.
func (r *Resources) Variables() map[string]string {
	variables := map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ENDPOINT_URL":          aws.ToString(r.Config.BaseEndpoint),
		"AWS_REGION":                region,
		"AWS_ACCESS_KEY_ID":         r.AccessKeyID,
		"AWS_SECRET_ACCESS_KEY":     dummyCredential,
		"PARLEY_STACK":              r.Stack,
		"PARLEY_TABLE":              r.Table,
		"PARLEY_BUCKET":             r.Bucket,
		"PARLEY_SECRET":             r.Secret,
	}
	for name, url := range r.Queues {
		variables["PARLEY_"+strings.ToUpper(string(name))+"_QUEUE"] = url
	}
	return variables
}
