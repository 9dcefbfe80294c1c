package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"parley/infra/eval/chats"
	"parley/shared/domain"
)

const (
	importBatch = 1000
	// wordlessTurns follow a conversation, so that none of it is among the recent
	// messages and only recall can bring it to the model.
	wordlessTurns = 20
	// enoughCharacters of a long message must be given for it to count.
	enoughCharacters = 400
	// splitLoss is the most that a conversation may lose by being split into chats.
	splitLoss = 2
	// The targets hold within these bounds, whatever the product's own become.
	maxRecalled       = 30
	maxRecalledTokens = 2000
)

// recallTargets are by words and with embeddings, for each folder of conversations.
func recallTargets() map[string][2]float64 {
	return map[string][2]float64{"memory": {85, 89}, "assistant-chats": {66, 70}}
}

type message struct {
	ID      string `json:"id"`
	Content string `json:"content"`
}

type preview struct {
	Recalled  []message  `json:"recalled"`
	Knowledge []citation `json:"knowledge"`
}

func (s *server) preview(chatID, question string) (preview, error) {
	return call[preview](s, http.MethodGet, "/chats/"+chatID+"/context?q="+url.QueryEscape(question), nil)
}

// recallScore sums, over questions, the share of each one's evidence that was recalled.
type recallScore struct{ sum, questions float64 }

func (r recallScore) percent() float64 { return 100 * r.sum / r.questions }

// reportRecall measures a file of conversations. Recall was tuned on the first,
// third and so on, and the others are held out.
func reportRecall(path, embedderURL string) error {
	conversations, err := chats.Read(path)
	if err != nil {
		return err
	}
	var missed []error
	for mode, baseURL := range slices.Compact([]string{"", embedderURL}) {
		name := filepath.Base(path) + []string{", words", ", with embeddings"}[mode]
		target := recallTargets()[filepath.Base(filepath.Dir(path))][mode]
		all, heldOut, err := measureRecall(conversations, baseURL, (*server).importWhole)
		if err != nil {
			return err
		}
		missed = append(missed, report(name+", evidence recall %", all.percent(), target))
		if heldOut.questions > 0 {
			missed = append(missed, report(name+", held-out half", heldOut.percent(), target))
		}
		if len(conversations[0].Sessions) > 1 {
			split, _, err := measureRecall(conversations, baseURL, (*server).importSplit)
			if err != nil {
				return err
			}
			missed = append(missed, report(name+", a chat for each date", split.percent(), all.percent()-splitLoss))
		}
	}
	return errors.Join(missed...)
}

// imported is a conversation on a server.
type imported struct {
	chatID string // where to ask
	// byID holds each turn as a message, under the turn's own id.
	byID map[string]message
}

func measureRecall(conversations []chats.Conversation, embedderURL string, load func(*server, chats.Conversation) (imported, error)) (all, heldOut recallScore, err error) {
	err = withServer(embeddingsFrom(embedderURL), func(s *server) error {
		for number, conversation := range conversations {
			chat, err := load(s, conversation)
			if err != nil {
				return err
			}
			score, err := s.askAll(chat, conversation.Questions)
			if err != nil {
				return err
			}
			all = recallScore{all.sum + score.sum, all.questions + score.questions}
			if number%2 == 1 {
				heldOut = recallScore{heldOut.sum + score.sum, heldOut.questions + score.questions}
			}
		}
		return nil
	})
	return all, heldOut, err
}

// askAll asks the questions that have evidence.
func (s *server) askAll(chat imported, questions []chats.Question) (score recallScore, err error) {
	for _, question := range questions {
		if len(question.Evidence) == 0 {
			continue
		}
		given, err := s.recalled(chat.chatID, question.Text)
		if err != nil {
			return score, err
		}
		for _, id := range question.Evidence {
			said, isThere := chat.byID[id]
			if isThere && given[said.ID] >= min(enoughCharacters, utf8.RuneCountInString(strings.TrimSpace(said.Content))) {
				score.sum += 1 / float64(len(question.Evidence))
			}
		}
		score.questions++
	}
	return score, nil
}

// recalled returns how many characters are given of each message. It fails if a
// recall is over its caps, which would make the measure worthless.
func (s *server) recalled(chatID, question string) (map[string]int, error) {
	shown, err := s.preview(chatID, question)
	given, tokens := map[string]int{}, 0
	for _, recalled := range shown.Recalled {
		given[recalled.ID] = utf8.RuneCountInString(recalled.Content)
		tokens += domain.EstimateTokens(recalled.Content)
	}
	if len(given) > maxRecalled || tokens > maxRecalledTokens {
		return nil, fmt.Errorf("%d messages of %d tokens were recalled", len(given), tokens)
	}
	return given, err
}

// importWhole makes one chat of a conversation.
func (s *server) importWhole(conversation chats.Conversation) (chat imported, err error) {
	sparkID, err := s.create("/sparks", object{"name": "Friend"})
	if err != nil {
		return chat, err
	}
	wordless := []chats.Turn{{Role: domain.RoleUser, Text: "?"}, {Role: domain.RoleAssistant, Text: "."}}
	turns := append(slices.Concat(conversation.Sessions...), slices.Repeat(wordless, wordlessTurns/2)...)
	chat.byID = map[string]message{}
	chat.chatID, err = s.importChat(object{"sparkId": sparkID}, turns, chat.byID)
	return chat, err
}

// importSplit makes an end user's chat of each date, and an empty one to ask in.
func (s *server) importSplit(conversation chats.Conversation) (chat imported, err error) {
	sparkID, err := s.create("/sparks", object{"name": "Friend", "memory": domain.MemoryEndUser})
	if err != nil {
		return chat, err
	}
	chat.byID = map[string]message{}
	for _, turns := range append(slices.Clip(conversation.Sessions), nil) {
		if chat.chatID, err = s.importChat(object{"sparkId": sparkID, "endUserId": "friend"}, turns, chat.byID); err != nil {
			return chat, err
		}
	}
	return chat, nil
}

// importChat makes a chat of some turns, adds them to byID, and waits until they are indexed.
func (s *server) importChat(chat object, turns []chats.Turn, byID map[string]message) (string, error) {
	chatID, err := s.create("/chats", chat)
	if err != nil {
		return "", err
	}
	for batch := range slices.Chunk(turns, importBatch) {
		reply, err := call[struct {
			IDs []string `json:"messageIds"`
		}](s, http.MethodPost, "/chats/"+chatID+"/import", object{"messages": domain.Map(batch, importedMessage)})
		if err != nil {
			return "", err
		}
		for number, turn := range batch {
			byID[turn.ID] = message{reply.IDs[number], turn.Text}
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return chatID, s.Queue.Idle(ctx)
}

func importedMessage(turn chats.Turn) object {
	fields := object{"role": turn.Role, "content": turn.Text}
	if !turn.At.IsZero() {
		fields["createdAt"] = turn.At
	}
	return fields
}
