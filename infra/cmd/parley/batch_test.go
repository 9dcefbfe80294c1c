package main

import (
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

type writes []string

func (w *writes) Write(data []byte) (int, error) {
	*w = append(*w, string(data))
	return len(data), nil
}

func TestLinesCloseTogetherAreOneWriteAndNoneIsLeftBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var written writes
		log := &batchWriter{to: &written}
		for _, lines := range [][]string{{"a\n", "b\n"}, {"c\n"}} {
			for _, line := range lines {
				_, _ = io.WriteString(log, line)
			}
			time.Sleep(batchTime)
			synctest.Wait()
		}
		_, _ = io.WriteString(log, "last\n")
		log.flush()
		assert.Equal(t, writes{"a\nb\n", "c\n", "last\n"}, written)
	})
}
