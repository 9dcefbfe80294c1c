package main

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"

	"parley/infra/client"
	"parley/infra/dev"
	"parley/shared/config"
	"parley/shared/stage"
)

const (
	// key opens every server of a run, and the mock.
	key   = "sk-bench"
	spark = "ada"

	completionPath = "/api/v1/sparks/" + spark + "/completion"
	openAIPath     = "/v1/chat/completions"
)

// The servers, as the tables name them.
const (
	parleyName     = "Parley"
	portkeyName    = "Portkey"
	liteLLMName    = "LiteLLM"
	tensorZeroName = "TensorZero"
	floorName      = "Floor"
	ogxName        = "ogx"
)

// onLoopback is loaded into Portkey, which has no setting for its address and would listen on all.
const onLoopback = `data:text/javascript,import net from "node:net"; const { listen } = net.Server.prototype;
net.Server.prototype.listen = function (port, _, done) { return listen.call(this, port, "127.0.0.1", done); };`

// server is something that answers completions.
type server struct {
	name string
	*process
	api    *client.Client
	path   string
	model  string
	header http.Header
}

func newClient(url string) *client.Client {
	api := client.New(url, key)
	api.Retries = 0
	// Uvicorn closes a connection that is idle for five seconds, which would fail a request that is just being sent on it.
	api.HTTP.Transport = &http.Transport{MaxIdleConnsPerHost: connections, DisableCompression: true, IdleConnTimeout: 4 * time.Second}
	return api
}

// parleyAt is a stage with no process of its own.
func parleyAt(url string) *server {
	return &server{name: parleyName, api: newClient(url), path: completionPath, model: chatModel}
}

// launch starts a server whose arguments may hold {addr} and {port}, and waits until it listens.
func (b *bench) launch(ctx context.Context, name string, variables []string, program string, arguments ...string) (*server, error) {
	addr, port, err := freeAddr()
	if err != nil {
		return nil, err
	}
	for i, argument := range arguments {
		arguments[i] = strings.NewReplacer("{addr}", addr, "{port}", port).Replace(argument)
	}
	p, err := b.start(ctx, variables, program, arguments...)
	if err != nil {
		return nil, err
	}
	return &server{name: name, process: p, api: newClient("http://" + addr), path: openAIPath, model: chatModel}, p.awaitListening(ctx, addr)
}

func (b *bench) startMock(ctx context.Context) (*server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	mock, err := b.launch(ctx, "the mock", nil, self, "-mock", "{addr}")
	if err == nil {
		b.mockURL = mock.api.URL
	}
	return mock, err
}

func (b *bench) provider(more ...string) []string {
	return append(more, "OPENAI_API_KEY="+key, "OPENAI_BASE_URL="+b.mockURL+"/v1")
}

// settings are Parley's defaults but for these: the API that the peers speak
// too, and a rate limit that is counted against and never reached.
func (b *bench) settings() []string {
	return b.provider("PARLEY_DEV_KEY="+key, "PARLEY_OPENAI_API=chat", "PARLEY_RATE_LIMIT=1000000000",
		"PARLEY_MODEL=openai/"+chatModel, "PARLEY_SUMMARY_MODEL=openai/"+summaryModel)
}

func (b *bench) startParley(ctx context.Context) (*server, error) {
	return b.startParleyOn(ctx, "data")
}

func (b *bench) startParleyOn(ctx context.Context, dataDir string) (*server, error) {
	s, err := b.launch(ctx, parleyName, b.settings(), b.binary("parley"), "dev", "--addr", "{addr}", "--data", dataDir)
	if err == nil {
		s.path = completionPath
	}
	return s, err
}

// embed runs a stage within this process, where its ports and services can be reached.
func (b *bench) embed(ctx context.Context, folder string, wrap func(stage.Ports) stage.Ports) (*dev.Server, error) {
	settings, err := config.Parse(env.ToMap(b.settings()))
	if err != nil {
		return nil, err
	}
	return dev.Start(ctx, dev.Options{
		Addr: "127.0.0.1:0", DataDir: filepath.Join(b.scratch, folder), Settings: settings, AdminKey: key, WrapPorts: wrap,
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})),
	})
}

// finish lets an embedded stage's workers end their jobs, and closes it.
func finish(ctx context.Context, embedded *dev.Server) error {
	return errors.Join(embedded.Queue.Idle(ctx), embedded.Close())
}

func (b *bench) peerFile(name string) string {
	return filepath.Join(b.root, "infra", "bench", "peers", name)
}

func (b *bench) startPortkey(ctx context.Context) (*server, error) {
	s, err := b.launch(ctx, portkeyName, []string{"NODE_ENV=production"}, "node", "--import", onLoopback,
		b.tool("portkey", "node_modules", "@portkey-ai", "gateway", "build", "start-server.js"), "--headless", "--port={port}")
	if err == nil {
		s.header = http.Header{"X-Portkey-Provider": {"openai"}, "X-Portkey-Custom-Host": {b.mockURL + "/v1"}}
	}
	return s, err
}

func (b *bench) startLiteLLM(ctx context.Context) (*server, error) {
	return b.launch(ctx, liteLLMName, b.provider("LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOG=ERROR", "LITELLM_MODE=PRODUCTION"),
		b.tool("litellm", "bin", "litellm"), "--config", b.peerFile("litellm.yaml"), "--telemetry", "False", "--host", "127.0.0.1", "--port", "{port}")
}

func (b *bench) startOGX(ctx context.Context) (*server, error) {
	return b.launch(ctx, ogxName, b.provider("OTEL_SDK_DISABLED=true", "OGX_LOGGING=all=warning"),
		b.tool("ogx", "bin", "ogx"), "run", b.peerFile("ogx.yaml"), "--port", "{port}")
}

// startTensorZero reads the address from a file, since that gateway chooses its own port.
func (b *bench) startTensorZero(ctx context.Context) (*server, error) {
	urlFile := filepath.Join(b.scratch, "tensorzero-url")
	p, err := b.start(ctx, b.provider("TENSORZERO_DISABLE_PSEUDONYMOUS_USAGE_ANALYTICS=1"),
		b.tool("tensorzero", "bin", "python"), b.peerFile("tensorzero_host.py"), urlFile)
	if err != nil {
		return nil, err
	}
	var url []byte
	err = p.await(ctx, func() error {
		if url, _ = os.ReadFile(urlFile); len(url) == 0 {
			return errors.New("it gave no address")
		}
		return os.Remove(urlFile)
	})
	return &server{
		name: tensorZeroName, process: p, api: newClient(string(url)), path: "/chat/completions", model: "tensorzero::model_name::mock",
	}, err
}

type starter func(context.Context) (*server, error)

// contenders lists Parley, and then the peers unless they are turned off.
func (b *bench) contenders(peers ...starter) []starter {
	if !b.withPeers {
		peers = nil
	}
	return append([]starter{b.startParley}, peers...)
}

// withServers runs use while the servers are up.
func withServers(ctx context.Context, starters []starter, use func([]*server) error) error {
	var servers []*server
	for _, start := range starters {
		s, err := start(ctx)
		if err != nil {
			return err
		}
		defer s.stop()
		servers = append(servers, s)
	}
	return use(servers)
}
