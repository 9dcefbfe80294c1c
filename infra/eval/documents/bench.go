package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	targetRatio = 5
	// mostGrowth is how much dearer a page or a row may be in a file of ten times the usual size.
	mostGrowth = 1.5
	rounds     = 3
)

// timeFolder reads every file once, one after another.
func timeFolder(ctx context.Context, files []entry, tool converter) (time.Duration, error) {
	start := time.Now()
	for _, file := range files {
		read, err := tool.convert(ctx, file.Path)
		if err != nil {
			return 0, err
		}
		// A refusal is quick. As in the scores, Parley may refuse only a locked file or an uncertain encoding.
		if _, isOurs := tool.(parley); isOurs && read.Error != "" && file.Expect != "encrypted" && !file.isLegacyText {
			return 0, fmt.Errorf("%s was refused: %s", file.Path, read.Error)
		}
	}
	return time.Since(start), nil
}

// reportSpeed alternates between the two, so that a busy machine slows both.
func reportSpeed(ctx context.Context, files []entry, ours, peer converter) error {
	var passes [2][]time.Duration
	for range 1 + rounds {
		for index, tool := range []converter{ours, peer} {
			took, err := timeFolder(ctx, files, tool)
			if err != nil {
				return err
			}
			passes[index] = append(passes[index], took)
		}
	}
	fmt.Printf("| %d files, one at a time | Parley | markitdown | Ratio |\n|---|---|---|---|\n", len(files))
	row := func(label string, ours, peer time.Duration) float64 {
		ratio := peer.Seconds() / ours.Seconds()
		fmt.Printf("| %s | %.2f s | %.2f s | %.1f |\n", label, ours.Seconds(), peer.Seconds(), ratio)
		return ratio
	}
	row("First pass, with start-up", passes[0][0], passes[1][0])
	ratio := row(fmt.Sprintf("Warm, best of %d", rounds), slices.Min(passes[0][1:]), slices.Min(passes[1][1:]))
	if ratio < targetRatio {
		return fmt.Errorf("%.1f times markitdown's speed; the target is %d", ratio, targetRatio)
	}
	return nil
}
