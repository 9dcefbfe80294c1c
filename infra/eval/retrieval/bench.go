package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"parley/shared/domain"
)

const (
	// A paragraph is nearly as long as a passage may be, so each makes one.
	paragraphBytes    = 1500
	paragraphsPerItem = 1000
	vocabulary        = 300_000
	benchQueries      = 500
	targetP95         = 25 * time.Millisecond
)

// prose makes text whose words, as in real text, have Zipf's distribution. Its
// commonest words are all indexed, which makes it harder than English.
type prose struct {
	words *rand.Zipf
}

func (p prose) text(size int) string {
	const consonants, vowels = "bdfgklmnprtvz", "aiou"
	var text strings.Builder
	for text.Len() < size {
		for rank := p.words.Uint64() + uint64(len(consonants)*len(vowels)); rank > 0; rank /= uint64(len(consonants) * len(vowels)) {
			text.WriteByte(consonants[rank%uint64(len(consonants))])
			text.WriteByte(vowels[rank/uint64(len(consonants))%uint64(len(vowels))])
		}
		text.WriteByte(' ')
	}
	return text.String()
}

func (p prose) item(number int) object {
	paragraphs := make([]string, paragraphsPerItem)
	for number := range paragraphs {
		paragraphs[number] = p.text(paragraphBytes)
	}
	return object{"text": strings.Join(paragraphs, "\n\n"), "metadata": object{"lang": "xx", "shelf": fmt.Sprint(number % 2)}}
}

// benchmark fills a spark to its limit, with 512-dimension vectors from the fake
// provider, and then searches it on a restarted server that has one core. The
// times include HTTP, authentication and the embedding of the query.
func benchmark(seed uint64) error {
	source := prose{rand.NewZipf(rand.New(rand.NewPCG(seed, 0)), 1.05, 2, vocabulary)}
	return withServer(fakeEmbeddings, func(s *server) error {
		began := time.Now()
		taught, err := s.teach(domain.MaxPassages/paragraphsPerItem, source.item)
		if err != nil {
			return err
		}
		if err := s.Queue.Idle(context.Background()); err != nil {
			return err
		}
		fmt.Printf("ingested %d passages in %.0f s\n", taught.passages, time.Since(began).Seconds())
		if err := s.restart(); err != nil {
			return err
		}
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))

		heapBefore := liveHeap()
		cold, _, err := s.timeSearches(taught, source, 1, nil)
		if err != nil {
			return err
		}
		fmt.Printf("cold search, from disk  %v\n", cold[0].Round(time.Millisecond))
		var missed error
		for _, kind := range []struct {
			name   string
			filter object
		}{{"warm search", nil}, {"warm search, filtered", object{"lang": "xx", "shelf": "1"}}} {
			times, cpu, err := s.timeSearches(taught, source, benchQueries, kind.filter)
			if err != nil {
				return err
			}
			p50, p95 := times[len(times)/2], times[len(times)*95/100]
			fmt.Printf("%-23s p50 %v, p95 %v (target %v); processor time at p95 %v\n", kind.name,
				p50.Round(10*time.Microsecond), p95.Round(10*time.Microsecond), targetP95, cpu[len(cpu)*95/100].Round(10*time.Microsecond))
			if p95 >= targetP95 {
				missed = errors.New("warm search is over its target")
			}
		}
		fmt.Printf("memory held             %d MB\n", (liveHeap()-heapBefore)>>20)
		return missed
	})
}

// timeSearches returns the times and the processor times, sorted, of searches that each find passages.
func (s *server) timeSearches(taught spark, source prose, count int, filter object) (times, cpu []time.Duration, err error) {
	times, cpu = make([]time.Duration, count), make([]time.Duration, count)
	for number := range times {
		body := object{"query": source.text(20 + number%80), "limit": depth, "filter": filter}
		began, used := time.Now(), processorTime()
		citations, err := s.search(taught, body)
		if err != nil || len(citations) == 0 {
			return nil, nil, errors.Join(errors.New("a search found nothing"), err)
		}
		times[number], cpu[number] = time.Since(began), processorTime()-used
	}
	slices.Sort(times)
	slices.Sort(cpu)
	return times, cpu, nil
}

// processorTime is what this process has used, which other work on the machine does not add to.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func liveHeap() int64 {
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
