// Package stacktest gives a test the resources of template.yaml on moto. Tests
// that use it need `infra/tools/install.sh moto`, and so sit behind a build tag.
package stacktest

import (
	"crypto/rand"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"parley/infra/stack"
	"parley/infra/stack/moto"
)

// moto takes seconds to start, so a test binary shares one, which ends with it.
var sharedServer = sync.OnceValues(func() (*moto.Server, error) {
	return moto.Start("127.0.0.1", "")
})

// New makes a table, bucket, queues and secret that no other test uses.
func New(tb testing.TB) *moto.Resources {
	tb.Helper()
	server, err := sharedServer()
	require.NoError(tb, err)
	template, err := stack.Load(nil)
	require.NoError(tb, err)
	resources, err := server.Create(tb.Context(), template, "parley-"+strings.ToLower(rand.Text()))
	require.NoError(tb, err)
	return resources
}
