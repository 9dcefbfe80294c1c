package e2e

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPageOfSparksWithLargeSettingsFitsALambdaResponse(t *testing.T) {
	t.Parallel()
	const sparks, lambdaResponseBytes = 50, 6_000_000
	s := newStage(t)
	var servers []object
	for i := range 8 {
		servers = append(servers, object{"name": "s" + strconv.Itoa(i), "url": "https://example.com/" + strings.Repeat("a", 16_000)})
	}
	for range sparks {
		s.admin.newSpark(object{"mcpServers": servers})
	}
	assert.Less(t, len(s.admin.get("/api/v1/sparks").expect(http.StatusOK).body), lambdaResponseBytes)
	assert.Len(t, s.admin.list("/api/v1/sparks"), sparks)
}
