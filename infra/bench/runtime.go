package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/go-json-experiment/json"

	"parley/infra/stack"
	"parley/shared/queue"
)

const invokeTime = 30 * time.Second

// runtimeAPI is Lambda's Runtime API for one instance. It is also a transport
// that invokes the instance as API Gateway does, one request at a time.
type runtimeAPI struct {
	events  chan []byte
	replies chan []byte
}

func (a runtimeAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !strings.HasSuffix(r.URL.Path, "/next") {
		a.replies <- readBody(r)
		w.WriteHeader(http.StatusAccepted)
		return
	}
	select {
	case event := <-a.events:
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", rand.Text())
		w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(invokeTime).UnixMilli(), 10))
		replyJSON(w, string(event))
	case <-r.Context().Done():
	}
}

func (a runtimeAPI) RoundTrip(r *http.Request) (*http.Response, error) {
	event := events.APIGatewayProxyRequest{
		HTTPMethod: r.Method, Path: r.URL.EscapedPath(), MultiValueHeaders: r.Header, MultiValueQueryStringParameters: r.URL.Query(),
		RequestContext: events.APIGatewayProxyRequestContext{RequestID: rand.Text()},
	}
	if r.Body != nil {
		event.Body = string(readBody(r))
	}
	payload, err := json.Marshal(event)
	if err != nil {
		return nil, err
	}
	a.events <- payload
	select {
	case reply := <-a.replies:
		return responseOf(reply)
	case <-time.After(invokeTime):
		return nil, errors.New("the function did not reply")
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

// responseOf reads a buffered reply, or a streamed one, whose body follows its head and eight zero bytes.
func responseOf(reply []byte) (*http.Response, error) {
	head, streamed, _ := bytes.Cut(reply, make([]byte, 8))
	var parsed events.APIGatewayProxyResponse
	if json.Unmarshal(head, &parsed) != nil || parsed.StatusCode == 0 {
		return nil, fmt.Errorf("the function replied %.200q", reply)
	}
	body := io.MultiReader(strings.NewReader(parsed.Body), bytes.NewReader(streamed))
	return &http.Response{StatusCode: parsed.StatusCode, Body: io.NopCloser(body)}, nil
}

// startFunction starts an instance of a built function, and does not wait for it.
func (c cloud) startFunction(ctx context.Context, name string) (*server, error) {
	api := runtimeAPI{events: make(chan []byte, 1), replies: make(chan []byte, 1)}
	host := httptest.NewServer(api)
	p, err := c.start(ctx, append(c.settings(), fmt.Sprint("GOGC=", c.deployed[name].Variables["GOGC"]),
		"AWS_LAMBDA_RUNTIME_API="+host.Listener.Addr().String(), "AWS_LAMBDA_FUNCTION_MEMORY_SIZE=1024", "AWS_ENDPOINT_URL="+c.awsURL,
		"AWS_ENDPOINT_URL_LAMBDA="+c.awsURL, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=bench", "AWS_SECRET_ACCESS_KEY=bench",
		"PARLEY_STACK="+awsName, "PARLEY_TABLE="+awsName, "PARLEY_BUCKET="+awsName, "PARLEY_SECRET="+awsName,
		"PARLEY_EXTRACT_FUNCTION=extract", "PARLEY_SUMMARIZE_QUEUE="+string(queue.Summarize),
		"PARLEY_INGEST_QUEUE="+string(queue.Ingest), "PARLEY_PURGE_QUEUE="+string(queue.Purge),
	), c.binary(name))
	if err != nil {
		host.Close()
		return nil, err
	}
	stopProcess := p.stop
	p.stop = func() {
		stopProcess()
		host.Close()
	}
	s := parleyAt(host.URL)
	s.name, s.process, s.api.HTTP.Transport = name, p, api
	return s, nil
}

// gateway gives each request to an instance of the function that the template names for it.
type gateway struct {
	deployed  stack.Functions
	instances map[string]*server
}

func (g gateway) RoundTrip(r *http.Request) (*http.Response, error) {
	function, _, found := g.deployed.Serving(r.Method, r.URL.Path)
	if !found {
		return nil, errors.New("the template gives it to no function")
	}
	return g.instances[function.Name].api.HTTP.Transport.RoundTrip(r)
}

// withGateway gives use a stage that has one instance of each function with routes.
func (c cloud) withGateway(ctx context.Context, use func(*server) error) error {
	g := gateway{deployed: c.deployed, instances: map[string]*server{}}
	for name, function := range c.deployed {
		if len(function.Routes) == 0 {
			continue
		}
		instance, err := c.startFunction(ctx, name)
		if err != nil {
			return err
		}
		defer instance.stop()
		g.instances[name] = instance
	}
	s := parleyAt(c.awsURL) // the transport dials nothing
	s.api.HTTP.Transport = g
	return use(s)
}
