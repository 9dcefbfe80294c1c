package answer_test

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"parley/shared/api/answer"
)

func FuzzAContentIsReadAsAnyOtherString(f *testing.F) {
	for _, inside := range []string{
		``, `plain 안녕 🙂`, `\"\\\/\b\f\n\r\t`, `\u0000\u00e9\uD83D\ude42`, `ends in \\`, `\\\"`, `\\u0041`,
		`\ud83d`, `\ud83d\u0041`, `\ude42`, `\q`, `\u12`, "\xff", "line\nbreak", `un"ended`, `\`,
	} {
		f.Add(inside)
	}
	f.Fuzz(func(t *testing.T, inside string) {
		quoted := []byte(`"` + inside + `"`)
		var want string
		var got answer.Content
		if json.Unmarshal(quoted, &want) != nil {
			require.Error(t, json.Unmarshal(quoted, &got))
			return
		}
		require.NoError(t, json.Unmarshal(quoted, &got))
		require.Equal(t, want, got.Text)
	})
}
