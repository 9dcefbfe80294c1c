// Package samlocal runs a whole stage on one machine: the built functions under
// `sam local`, their resources on moto, and a loop in place of Lambda's polling
// of the queues, which sam local does not do.
package samlocal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"parley/infra/stack"
	"parley/infra/stack/moto"
	"parley/shared/account"
	"parley/shared/blob/s3"
	"parley/shared/config"
	"parley/shared/store"
	"parley/shared/table/dynamo"
)

// Options say how to run a stage.
type Options struct {
	Host Host
	// Profile is the template's parameter of that name. Empty is standard.
	Profile string
	// Port is the API's, on loopback. Zero takes a free one.
	Port int
	// Variables holds the settings and provider keys. Other entries are ignored.
	Variables map[string]string
	// Log takes the output of sam and of the functions, from several goroutines.
	Log io.Writer
}

// Stage is a running stage.
type Stage struct {
	URL       string
	AdminKey  string
	Resources *moto.Resources

	stops []func() error
}

// Start runs the functions that `make sam-build` built. ctx bounds only the start.
func Start(ctx context.Context, options Options) (*Stage, error) {
	stage := &Stage{AdminKey: account.NewSecret()}
	if err := stage.start(ctx, options); err != nil {
		return nil, errors.Join(err, stage.Close())
	}
	return stage, nil
}

// Close stops all that Start started. The stage's data goes with it.
func (s *Stage) Close() error {
	var err error
	for _, stop := range slices.Backward(s.stops) {
		err = errors.Join(err, stop())
	}
	return err
}

func (s *Stage) start(ctx context.Context, options Options) error {
	profile := cmp.Or(options.Profile, "standard")
	template, err := stack.Load(map[string]string{"Profile": profile})
	if err != nil {
		return err
	}
	functions, err := template.Functions()
	if err != nil {
		return err
	}
	if err := s.createResources(ctx, template, options); err != nil {
		return err
	}
	lambdaPort, err := freePort(options.Host.Listen)
	if err != nil {
		return err
	}
	variablesFile, err := s.writeVariables(functions, options, lambdaPort)
	if err != nil {
		return err
	}
	if options.Port == 0 {
		if options.Port, err = freePort(loopback); err != nil {
			return err
		}
	}

	lambda := &samServer{command: "start-lambda", host: options.Host.Listen, port: lambdaPort}
	api := &samServer{command: "start-api", host: loopback, port: options.Port}
	for _, server := range []*samServer{lambda, api} {
		if err := server.start(variablesFile, profile, s.Resources.AccessKeyID, options.Log); err != nil {
			return err
		}
		s.stops = append(s.stops, server.stop)
	}
	if err := errors.Join(lambda.await(ctx), api.await(ctx)); err != nil {
		return err
	}
	s.URL = api.url()
	s.stops = append(s.stops, feedWorkers(functions, s.Resources, lambda.url(), options.Log))
	return nil
}

// createResources starts moto with the provider keys in its secret and an admin in its table.
func (s *Stage) createResources(ctx context.Context, template *stack.Template, options Options) error {
	settings, err := config.Parse(options.Variables)
	if err != nil {
		return err
	}
	// Every container on the machine can reach that address, so the key is known only to the stage's own.
	server, err := moto.Start(options.Host.Listen, rand.Text())
	if err != nil {
		return err
	}
	s.stops = append(s.stops, server.Close)
	if s.Resources, err = server.Create(ctx, template, "parley-local"); err != nil {
		return err
	}
	if err := s.Resources.PutKeys(ctx, settings.Keys); err != nil {
		return err
	}
	rows := store.New(dynamo.New(s.Resources.DynamoDB, s.Resources.Table), s3.New(s.Resources.S3, s.Resources.Bucket), time.Now)
	_, err = account.New(rows, settings.RateLimit).Bootstrap(ctx, s.AdminKey)
	return err
}

// writeVariables makes the file for --env-vars, which sets only the variables
// that a function declares in the template.
func (s *Stage) writeVariables(functions stack.Functions, options Options, lambdaPort int) (string, error) {
	variables := map[string]string{}
	for _, function := range functions {
		for name := range function.Variables {
			if value, isSet := options.Variables[name]; isSet {
				variables[name] = value
			}
		}
	}
	maps.Copy(variables, s.Resources.Variables())
	variables["AWS_ENDPOINT_URL"] = options.Host.ForContainers(variables["AWS_ENDPOINT_URL"])
	variables["AWS_ENDPOINT_URL_LAMBDA"] = fmt.Sprintf("http://%s:%d", options.Host.Name, lambdaPort)
	variables["PARLEY_EXTRACT_FUNCTION"] = functions["extract"].ID

	encoded, err := json.Marshal(map[string]any{"Parameters": variables})
	if err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp("", "parley-sam-")
	if err != nil {
		return "", err
	}
	s.stops = append(s.stops, func() error { return os.RemoveAll(folder) })
	file := filepath.Join(folder, "variables.json")
	return file, os.WriteFile(file, encoded, 0o600)
}
