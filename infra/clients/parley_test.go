//go:build clients

package clients

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"parley/infra/client"
	"parley/infra/dev/devtest"
	"parley/shared/extract/reader"
)

func TestMain(m *testing.M) {
	reader.ServeIfChild()
	m.Run()
}

type object = map[string]any

// stage is a running `parley dev`, and its admin's key.
type stage struct{ url, key string }

func startParley(t *testing.T, variables map[string]string) stage {
	t.Helper()
	server := devtest.Start(t, variables)
	return stage{url: server.URL, key: server.AdminKey}
}

// call sends a request that must succeed, and decodes its reply. Body may be nil.
func (s stage) call(t *testing.T, method, path string, body, reply any) {
	t.Helper()
	require.NoError(t, client.New(s.url, s.key).Do(t.Context(), client.Request{Method: method, Path: path, Body: body}, reply))
}

// create posts to a collection, and returns the new thing's id.
func (s stage) create(t *testing.T, path string, body object) string {
	t.Helper()
	var reply struct {
		Data struct {
			ID string `json:"id"`
		} `json:"data"`
	}
	s.call(t, http.MethodPost, path, body, &reply)
	return reply.Data.ID
}

func (s stage) createSpark(t *testing.T, systemPrompt string) string {
	t.Helper()
	return s.create(t, "/api/v1/sparks", object{"name": "Guide", "systemPrompt": systemPrompt})
}
