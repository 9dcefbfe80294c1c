package attachment

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/url"

	"parley/shared/domain"
)

// maxResentBytes bounds the files that DataURLs holds in memory.
const maxResentBytes = 25 << 20

// DataURLs gives stored files by name, in a form that another message can be sent
// with. That message gets copies, since each message's are deleted with it.
func (s *Service) DataURLs(ctx context.Context, files []domain.Attachment) (map[string]string, error) {
	urls, room := map[string]string{}, maxResentBytes
	for _, file := range files {
		key := cmp.Or(file.SourceKey, file.ImageKey)
		if key == "" {
			continue
		}
		data, err := s.bucket.Get(ctx, key)
		if err != nil {
			return nil, domain.StorageFailed(err)
		}
		if room -= len(data); room < 0 {
			return nil, domain.Errorf(domain.CodeTooLarge, "The message's files are over 25 MB together; attach them to a new message")
		}
		declared := ""
		if file.Charset != "" {
			declared = file.MediaType + ";charset=" + url.PathEscape(file.Charset)
		}
		urls[file.Name] = "data:" + declared + ";base64," + base64.StdEncoding.EncodeToString(data)
	}
	return urls, nil
}
