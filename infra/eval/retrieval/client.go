package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"parley/infra/client"
)

const (
	pollInterval = 20 * time.Millisecond
	// patience bounds the wait for a worker, which may be embedding on one core.
	patience = 15 * time.Minute
)

type object = map[string]any

// call makes one request and returns the "data" of its reply.
func call[Data any](s *server, method, path string, body any) (Data, error) {
	return client.Data[Data](context.Background(), client.New(s.URL, apiKey), method, "/api/v1"+path, body)
}

// create posts a new thing and returns its id.
func (s *server) create(path string, body object) (string, error) {
	created, err := call[struct {
		ID string `json:"id"`
	}](s, http.MethodPost, path, body)
	return created.ID, err
}

func waitUntil(what string, isDone func() (bool, error)) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(pollInterval) {
		if done, err := isDone(); done || err != nil {
			return err
		}
	}
	return fmt.Errorf("gave up waiting for %s", what)
}

// spark is one whose knowledge is measured.
type spark struct {
	id       string
	itemIDs  []string // in the order of their adding
	passages int
}

func (k spark) path() string { return "/sparks/" + k.id + "/knowledge" }

// teach makes a spark with some items, and waits until all are ready.
func (s *server) teach(count int, item func(number int) object) (taught spark, err error) {
	if taught.id, err = s.create("/sparks", object{"name": "Librarian"}); err != nil {
		return taught, err
	}
	for number := range count {
		id, err := s.create(taught.path(), item(number))
		if err != nil {
			return taught, err
		}
		taught.itemIDs = append(taught.itemIDs, id)
	}
	for _, id := range taught.itemIDs {
		err := waitUntil("ingestion", func() (bool, error) {
			item, err := call[struct {
				Status   string `json:"status"`
				Error    string `json:"error"`
				Passages int    `json:"passages"`
			}](s, http.MethodGet, taught.path()+"/"+id, nil)
			if item.Status == "failed" {
				return false, fmt.Errorf("an item failed: %s", item.Error)
			}
			taught.passages += item.Passages
			return item.Status == "ready", err
		})
		if err != nil {
			return taught, err
		}
	}
	return taught, nil
}

type citation struct {
	ItemID string `json:"itemId"`
	Text   string `json:"snippet"`
}

func (s *server) search(in spark, body object) ([]citation, error) {
	return call[[]citation](s, http.MethodPost, in.path()+"/search", body)
}
