// Package awsstage connects a function to the AWS resources of its stage.
package awsstage

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go/middleware"
	"github.com/caarlos0/env/v11"

	"parley/shared/blob/s3"
	"parley/shared/config"
	"parley/shared/extract/remote"
	"parley/shared/queue"
	"parley/shared/queue/sqs"
	"parley/shared/stage"
	"parley/shared/table/dynamo"
	"parley/shared/telemetry"
)

// responseTimeout is how long a call waits for the headers of its response before it is
// tried again. A connection may have died while Lambda kept the process frozen.
const responseTimeout = 10 * time.Second

// idleConnections are kept to each service. The SDK would keep 10, and a list reads
// 16 shards at once, so each would pay for six TLS handshakes.
const idleConnections = 64

// megabytesPerCPU is the memory for which Lambda gives a function one processor's time.
const megabytesPerCPU = 1769

// Environment is what Lambda and template.yaml tell a function, settings aside.
type Environment struct {
	Region          string `env:"AWS_REGION,notEmpty"`
	AccessKeyID     string `env:"AWS_ACCESS_KEY_ID,notEmpty"`
	SecretAccessKey string `env:"AWS_SECRET_ACCESS_KEY,notEmpty"`
	SessionToken    string `env:"AWS_SESSION_TOKEN"`
	MemoryMB        int64  `env:"AWS_LAMBDA_FUNCTION_MEMORY_SIZE"`
	// The endpoints are empty on AWS.
	Endpoint       string `env:"AWS_ENDPOINT_URL"`
	LambdaEndpoint string `env:"AWS_ENDPOINT_URL_LAMBDA"`

	Stack              string `env:"PARLEY_STACK"`
	Table              string `env:"PARLEY_TABLE,notEmpty"`
	Bucket             string `env:"PARLEY_BUCKET,notEmpty"`
	SummarizeQueue     string `env:"PARLEY_SUMMARIZE_QUEUE"`
	IngestQueue        string `env:"PARLEY_INGEST_QUEUE"`
	PurgeQueue         string `env:"PARLEY_PURGE_QUEUE"`
	ExtractConcurrency int64  `env:"PARLEY_EXTRACT_CONCURRENCY" envDefault:"10"`
	// Only the functions that use these two are given them.
	Secret          string `env:"PARLEY_SECRET"`
	ExtractFunction string `env:"PARLEY_EXTRACT_FUNCTION"`
}

// Connection is a function's clients, made once.
type Connection struct {
	Environment Environment
	Settings    config.Settings
	Logger      *slog.Logger
	// AWS is for making further clients.
	AWS    aws.Config
	Table  *dynamo.Table
	Bucket *s3.Bucket
	Queue  *sqs.Sender
}

// MustConnect is Connect for a function's main. It also fits the runtime to the
// function's size: the garbage collector would let the heap outgrow the memory,
// and threads beyond its share of the processors would spend that share on waking.
func MustConnect() *Connection {
	connection, err := Connect(nil, os.Stdout)
	if err != nil {
		log.Fatal(err)
	}
	if megabytes := connection.Environment.MemoryMB; megabytes > 0 {
		debug.SetMemoryLimit(megabytes << 20 * 75 / 100)
		runtime.GOMAXPROCS(min(runtime.NumCPU(), int((megabytes+megabytesPerCPU-1)/megabytesPerCPU)))
	}
	return connection
}

// Connect makes the clients, and calls nothing. A nil map stands for the
// process's own variables. Each option is applied to every AWS call.
func Connect(variables map[string]string, logs io.Writer, options ...func(*middleware.Stack) error) (*Connection, error) {
	environment, err := env.ParseAsWithOptions[Environment](env.Options{Environment: variables})
	if err != nil {
		return nil, fmt.Errorf("read the function's environment: %w", err)
	}
	settings, err := config.Parse(variables)
	if err != nil {
		return nil, err
	}

	clients := environment.awsConfig()
	clients.APIOptions = options
	// An emulator has no host name for each bucket.
	objects := awss3.NewFromConfig(clients, func(o *awss3.Options) { o.UsePathStyle = environment.Endpoint != "" })
	return &Connection{
		Environment: environment,
		Settings:    settings,
		Logger:      telemetry.NewMetricLogger(logs, environment.Stack),
		AWS:         clients,
		Table:       dynamo.New(dynamodb.NewFromConfig(clients), environment.Table),
		Bucket:      s3.New(objects, environment.Bucket),
		Queue: sqs.New(awssqs.NewFromConfig(clients), map[queue.Name]string{
			queue.Summarize: environment.SummarizeQueue,
			queue.Ingest:    environment.IngestQueue,
			queue.Purge:     environment.PurgeQueue,
		}),
	}, nil
}

// Stage makes the services that need no model.
func (c *Connection) Stage() *stage.Stage {
	return stage.New(c.Settings, stage.Ports{Table: c.Table, Bucket: c.Bucket, Queue: c.Queue, Logger: c.Logger, MemoryMB: c.Environment.MemoryMB})
}

// ReadKeys reads the provider keys from the stage's secret.
func (c *Connection) ReadKeys(ctx context.Context) (config.Keys, error) {
	value, err := secretsmanager.NewFromConfig(c.AWS).GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &c.Environment.Secret})
	if err != nil {
		return config.Keys{}, fmt.Errorf("read the provider keys: %w", err)
	}
	return config.ParseKeys(aws.ToString(value.SecretString))
}

// Extractor reads files by invoking the extract function.
func (c *Connection) Extractor() *remote.Extractor {
	client := lambda.NewFromConfig(c.AWS, func(options *lambda.Options) {
		// The response comes when the file has been read, so only the caller's deadline bounds the wait.
		options.HTTPClient = awshttp.NewBuildableClient()
		if endpoint := c.Environment.LambdaEndpoint; endpoint != "" {
			options.BaseEndpoint = &endpoint
		}
	})
	return remote.New(client, c.Environment.ExtractFunction, c.Bucket, c.Environment.ExtractConcurrency)
}

// awsConfig stands in for the SDK's default loader, which links clients for
// single sign-on, STS and instance metadata, and looks for files. Lambda gives
// credentials in variables, and replaces an instance before they expire.
func (e Environment) awsConfig() aws.Config {
	credentials := aws.Credentials{AccessKeyID: e.AccessKeyID, SecretAccessKey: e.SecretAccessKey, SessionToken: e.SessionToken}
	clients := aws.Config{
		Region:      e.Region,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return credentials, nil }),
		HTTPClient: awshttp.NewBuildableClient().WithTransportOptions(func(transport *http.Transport) {
			transport.ResponseHeaderTimeout = responseTimeout
			transport.MaxIdleConnsPerHost = idleConnections
		}),
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenSupported,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenSupported,
	}
	if e.Endpoint != "" {
		clients.BaseEndpoint = &e.Endpoint
	}
	return clients
}
