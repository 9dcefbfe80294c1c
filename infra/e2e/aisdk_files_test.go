package e2e

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARegeneratedMessagesFileKeepsItsCharset(t *testing.T) {
	t.Parallel()
	const cyrillic = "text/plain;charset=windows-1251"
	s, menu := newStage(t), []byte("Soup: \xe1\xee\xf0\xf9")
	spark, encoded := s.admin.newSpark(nil), ";base64,"+base64.StdEncoding.EncodeToString(menu)
	for name, file := range map[string]object{
		"part":   {"url": "data:" + encoded, "mediaType": cyrillic},
		"url":    {"url": "data:" + cyrillic + encoded},
		"upload": {"url": "upload:" + s.admin.uploadFile(menu, object{"name": "menu.txt", "type": cyrillic})["path"].(string)},
	} {
		page := s.admin.page(spark, name)
		page.messages = []object{{"role": "user", "parts": []object{merged(file, object{"type": "file", "filename": "menu.txt"})}}}
		page.submit(nil)
		require.Contains(t, s.lastPrompt().Last().Text, "борщ", name)
		for range 2 {
			page.messages = []object{page.get(page.route("messages")).field("data.1").Value().(map[string]any)}
			page.submit(object{"trigger": "regenerate-message"})
			require.Contains(t, s.lastPrompt().Last().Text, "борщ", name)
		}
	}
}
