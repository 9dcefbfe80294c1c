package reader

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/textproto"
	"strings"
)

// mailPart is a MIME entity, with its body still encoded.
type mailPart struct {
	header     textproto.MIMEHeader
	mediaType  string
	parameters map[string]string
	body       []byte
	// isFrame is set for a page that is shown within another.
	isFrame bool
}

func newMailPart(header textproto.MIMEHeader, body []byte) mailPart {
	// A bad parameter still leaves the type.
	mediaType, parameters, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if _, boundary, found := strings.Cut(header.Get("Content-Type"), "boundary="); found && parameters["boundary"] == "" {
		// Mail programs leave out the quotes that a boundary such as ----=_Part_1 needs.
		boundary, _, _ = strings.Cut(boundary, ";")
		parameters = map[string]string{"boundary": strings.Trim(boundary, `" `)}
	}
	return mailPart{header: header, mediaType: cmp.Or(mediaType, typeText), parameters: parameters, body: body}
}

// parts returns what there is of a message that was cut short.
func (p mailPart) parts() (parts []mailPart, isWhole bool) {
	source := multipart.NewReader(bytes.NewReader(p.body), p.parameters["boundary"])
	for {
		part, err := source.NextRawPart()
		if err != nil {
			return parts, errors.Is(err, io.EOF) && bytes.Contains(p.body, []byte("--"+p.parameters["boundary"]+"--"))
		}
		body, err := io.ReadAll(part)
		parts = append(parts, newMailPart(part.Header, body))
		if err != nil {
			return parts, false
		}
	}
}

func (p mailPart) content() (content []byte, err error) {
	switch strings.ToLower(strings.TrimSpace(p.header.Get("Content-Transfer-Encoding"))) {
	case "base64":
		content, err = decodeBase64(p.body)
	case "quoted-printable":
		// The decoder takes no line longer than its buffer, and wikis write a page on one.
		content, err = io.ReadAll(quotedprintable.NewReader(bufio.NewReaderSize(bytes.NewReader(p.body), len(p.body)+1)))
	default:
		content = p.body
	}
	if err != nil {
		return nil, damaged("message")
	}
	return content, nil
}

// decodeBase64 goes on after padding, since some programs encode a body in pieces.
// It stops at the footer that a mailing list may have added there.
func decodeBase64(body []byte) (content []byte, err error) {
	padding := []byte("=")
	if first, rest, isPadded := bytes.Cut(body, padding); isPadded {
		end := len(first) + len(padding)
		for line := range bytes.Lines(rest) {
			if !isBase64Line(line) {
				break
			}
			end += len(line)
		}
		body = body[:end]
	}
	for piece := range bytes.SplitSeq(bytes.Join(bytes.Fields(body), nil), padding) {
		if content, err = base64.RawStdEncoding.AppendDecode(content, piece); err != nil {
			return nil, err
		}
	}
	return content, nil
}

// isBase64Line tells data from a lone word by its length: whole groups of four, or more than a word has.
func isBase64Line(line []byte) bool {
	const alphabet, longestWord = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=", 24
	line = bytes.TrimLeft(bytes.TrimSpace(line), "=")
	return len(bytes.TrimLeft(line, alphabet)) == 0 && (len(line)%4 == 0 || len(line) > longestWord)
}

func (p mailPart) name() string {
	_, parameters, _ := mime.ParseMediaType(p.header.Get("Content-Disposition"))
	return decodeField(cmp.Or(parameters["filename"], p.parameters["name"]))
}

func (p mailPart) isDisposedAs(disposition string) bool {
	return strings.HasPrefix(strings.ToLower(p.header.Get("Content-Disposition")), disposition)
}

func (p mailPart) isAttachment() bool {
	return p.mediaType != typeText && p.mediaType != typeHTML || p.isDisposedAs("attachment")
}

// isResource holds for what a page needs only for its looks.
func (p mailPart) isResource() bool {
	isContent := p.mediaType == typeHTML || p.mediaType == typePDF || strings.HasPrefix(p.mediaType, "multipart/")
	return !isContent && !p.isDisposedAs("attachment")
}

// decodeField reads a header's encoded words (RFC 2047), and the raw bytes that some programs send in their place.
func decodeField(value string) string {
	decoder := mime.WordDecoder{CharsetReader: func(label string, input io.Reader) (io.Reader, error) {
		return encodingNamed(label).NewDecoder().Reader(input), nil
	}}
	if text, err := decodeText([]byte(value), ""); err == nil {
		value = text
	}
	if decoded, err := decoder.DecodeHeader(value); err == nil {
		value = decoded
	}
	return oneLine(strings.ToValidUTF8(value, "\ufffd"))
}
