package main

import (
	"bytes"
	"context"
	"net/http"
	"os"
)

// serveFloor passes each request to the provider, and its reply back, without reading
// either. It is the least that a server built on net/http can cost.
func serveFloor(addr string) error {
	provider := os.Getenv("OPENAI_BASE_URL") + "/chat/completions"
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}
	return http.ListenAndServe(addr, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		response, err := client.Post(provider, "application/json", bytes.NewReader(readBody(r)))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer func() { _ = response.Body.Close() }()
		w.Header().Set("Content-Type", response.Header.Get("Content-Type"))
		// A reply that is cut short fails the load's check of it.
		for buffer := make([]byte, 4096); err == nil; {
			var count int
			count, err = response.Body.Read(buffer)
			_, _ = w.Write(buffer[:count])
			if err == nil {
				w.(http.Flusher).Flush()
			}
		}
	}))
}

func (b *bench) startFloor(ctx context.Context) (*server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return b.launch(ctx, floorName, b.provider(), self, "-floor", "{addr}")
}
