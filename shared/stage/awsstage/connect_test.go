package awsstage_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/stage/awsstage"
	"parley/shared/table"
)

func TestAWarmInstanceReadsEveryShardAtOnceWithoutConnecting(t *testing.T) {
	const shards = 16
	var connections atomic.Int64
	var arriving atomic.Pointer[sync.WaitGroup]
	dynamoDB := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		arriving.Load().Done()
		arriving.Load().Wait()
		_, _ = io.WriteString(w, `{"Items":[]}`)
	}))
	dynamoDB.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	dynamoDB.Start()
	defer dynamoDB.Close()
	connection, err := awsstage.Connect(map[string]string{
		"AWS_ENDPOINT_URL": dynamoDB.URL, "AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test",
		"PARLEY_TABLE": "table", "PARLEY_BUCKET": "bucket",
	}, io.Discard)
	require.NoError(t, err)

	for range 5 {
		arriving.Store(new(sync.WaitGroup))
		arriving.Load().Add(shards)
		var queries sync.WaitGroup
		for range shards {
			queries.Go(func() {
				_, err := connection.Table.Query(t.Context(), table.Query{Partition: "shard"})
				assert.NoError(t, err)
			})
		}
		queries.Wait()
	}
	assert.EqualValues(t, shards, connections.Load())
}
