package llmtest

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"net/http"
	"regexp"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
)

// Embedding returns the vector that the fakes give for a text: a hashed bag of
// its words, of unit length. Texts are close as far as they share words.
func Embedding(text string, dimensions int) []float32 {
	counts := make([]float64, dimensions)
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	if len(words) == 0 {
		words = []string{text}
	}
	for _, word := range words {
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(word)) // a hash never fails
		counts[int(hash.Sum32()>>1)%dimensions]++
	}
	var squares float64
	for _, count := range counts {
		squares += count * count
	}
	vector := make([]float32, dimensions)
	for i, count := range counts {
		vector[i] = float32(count / math.Sqrt(squares))
	}
	return vector
}

// tokensIn estimates tokens as for English, which is generous to other text.
func tokensIn(text string) int { return (len(text) + 3) / 4 }

func readOpenAIEmbeddings(_ *http.Request, call *Call) (encoder, error) {
	var request struct {
		Model      string         `json:"model"`
		Input      textOr[string] `json:"input"`
		Dimensions int            `json:"dimensions"`
		Encoding   string         `json:"encoding_format"`
	}
	if err := decode(call.Body, &request, "model input dimensions encoding_format user"); err != nil {
		return nil, err
	}
	call.API, call.Model = Embeddings, request.Model
	texts := request.Input.items(func(text string) string { return text })
	tokens := 0
	for i, text := range texts {
		if text == "" || tokensIn(text) > 8192 {
			return nil, fmt.Errorf("input.%d must have from 1 to 8192 tokens", i)
		}
		tokens += tokensIn(text)
		call.Messages = append(call.Messages, Message{Role: RoleUser, Text: text})
	}
	full := 1536
	if strings.HasSuffix(request.Model, "-large") {
		full = 3072
	}
	switch {
	case len(texts) == 0 || len(texts) > 2048 || tokens > 300_000:
		return nil, errors.New("input must have from 1 to 2048 texts, and at most 300000 tokens")
	case request.Dimensions < 0 || request.Dimensions > full:
		return nil, fmt.Errorf("dimensions must be from 1 to %d", full)
	}
	return func(Reply, int64) answer {
		var data []object
		for i, text := range texts {
			vector := Embedding(text, cmp.Or(request.Dimensions, full))
			item := object{"object": "embedding", "index": i, "embedding": vector}
			if request.Encoding == "base64" {
				item["embedding"], _ = binary.Append(nil, binary.LittleEndian, vector) // floats always encode
			}
			data = append(data, item)
		}
		usage := object{"prompt_tokens": tokens, "total_tokens": tokens}
		return answer{body: object{"object": "list", "model": request.Model, "data": data, "usage": usage}}
	}, nil
}

var taskPrefix = regexp.MustCompile(`^(task: [a-z ]+ \| query|title: [^|]+ \| text): `)

// readGeminiEmbeddings gives one vector a content, however many parts it has.
func readGeminiEmbeddings(call *Call) (encoder, error) {
	const full = 3072
	var batch struct {
		Requests []struct {
			Content    geminiContent `json:"content"`
			Dimensions int           `json:"outputDimensionality"`
		} `json:"requests"`
	}
	if err := json.Unmarshal(call.Body, &batch); err != nil {
		return nil, err
	}
	if len(batch.Requests) == 0 || len(batch.Requests) > 100 {
		return nil, errors.New("a batch must have from 1 to 100 requests")
	}
	call.API = Embeddings
	var embeddings []object
	for i, request := range batch.Requests {
		text := request.Content.text()
		dimensions := cmp.Or(request.Dimensions, full)
		if text == "" || dimensions < 0 || dimensions > full {
			return nil, fmt.Errorf("requests.%d must have text, and at most %d dimensions", i, full)
		}
		if !strings.HasSuffix(call.Model, "-001") {
			// Later models read their task from a prefix, which is no part of the text.
			text = taskPrefix.ReplaceAllString(text, "")
		}
		call.Messages = append(call.Messages, Message{Role: RoleUser, Text: text})
		vector := Embedding(text, dimensions)
		if dimensions < full && strings.HasSuffix(call.Model, "-001") {
			// This model does not normalise a shortened vector.
			for j := range vector {
				vector[j] /= 2
			}
		}
		embeddings = append(embeddings, object{"values": vector})
	}
	return func(Reply, int64) answer { return answer{body: object{"embeddings": embeddings}} }, nil
}
