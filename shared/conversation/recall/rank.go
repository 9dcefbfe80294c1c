package recall

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"

	"parley/shared/domain"
	"parley/shared/search"
)

// How a passage's evidence is gathered. These were set on half of the evaluation's conversations.
const (
	// hitCount is how many hits count, by words and by meaning each.
	hitCount = 10 * MaxMessages
	// meaningShare is what a passage that is plainly near in meaning gains, as a share of the best by words.
	meaningShare = 0.75
	// A passage from the time that a question names has its evidence doubled, and gains timeShare of the best.
	timeShare = 0.25
	// A hit lends neighbourShare of its evidence to the passages beside it, that
	// share again to the next, and so on for reach steps: an answer seldom repeats
	// the words of its question.
	neighbourShare = 0.5
	reach          = 3
	// A long reply matches many questions, while the facts are mostly in the message that
	// it answers. It keeps replyShare of its evidence, and lends that message askedShare.
	replyShare = 0.3
	askedShare = 0.5
	// fairBytes is one message's share of a full recall. A larger passage needs more evidence in proportion.
	fairBytes = 4 * MaxTokens / MaxMessages
	// leastWorth is what the shortest passage keeps of its evidence.
	leastWorth = 0.5
)

// What is given first, whatever the rest of the evidence says.
const (
	// The best passage brings up to laterCount later messages of the user's on its subject, which
	// may correct it. They must have laterShare of it.
	laterCount = 2
	laterShare = 0.15
	// A message of up to followUpTokens may have its subject in the one before, and gets that one's best few.
	followUpTokens = 8
	followUpCount  = 2
)

// A question bears fully on the past when a passage has fullShare of it and fullWeight,
// which is about one short rare word, or is nearer in meaning than chanceShare by a whole share.
const (
	fullShare   = 0.25
	fullWeight  = 4
	chanceShare = 0.5
)

// The postings that a search reads, so that a turn's cost stops growing with the past. Only in a
// large index do they leave anything out, and then the commonest terms, which say the least.
const (
	questionPostings = 20_000
	// sidePostings is for the searches that choose only a few passages.
	sidePostings = 5000
)

// ranking weighs the passages of a part of an index for a question.
type ranking struct {
	part  search.Index
	scope search.Scope
	query search.Query
	when  period
}

// rank yields the passages that are worth giving, best first, and returns from 0 to 1
// how far the question bears on any of them.
func (r ranking) rank() (ranked iter.Seq[search.Hit], bearing float64) {
	weights, bearing := r.match()
	if r.addTime(weights) {
		bearing = 1
	}
	matches := search.Best(weights, len(weights))
	evidence, leaders := r.spread(matches[:min(len(matches), hitCount)], weights), r.leaders(matches)
	return func(yield func(search.Hit) bool) {
		for number, position := range leaders {
			evidence[position] = 0
			isRepeat := slices.Index(leaders, position) < number
			if !isRepeat && !yield(search.Hit{Position: position, Weight: math.MaxFloat32 / float32(number+1)}) {
				return
			}
		}
		r.byWorth(evidence)(yield)
	}, bearing
}

// byWorth yields passages by what their evidence is worth at their size, best first. Size
// only lowers a passage, so it is read just for those that are near their turn.
func (r ranking) byWorth(evidence []float32) iter.Seq[search.Hit] {
	return func(yield func(search.Hit) bool) {
		var waiting []search.Hit
		for _, position := range search.Best(evidence, len(evidence)) {
			next := search.Hit{Position: position, Weight: evidence[position]}
			for ; len(waiting) > 0 && bestFirst(waiting[0], next) < 0; waiting = waiting[1:] {
				if !yield(waiting[0]) {
					return
				}
			}
			next.Weight *= r.worthOfSize(position)
			at, _ := slices.BinarySearchFunc(waiting, next, bestFirst)
			waiting = slices.Insert(waiting, at, next)
		}
		slices.Values(waiting)(yield)
	}
}

// worthOfSize is what a passage's size makes of its evidence.
func (r ranking) worthOfSize(position int) float32 {
	_, bytes := r.part.Outline(position)
	size := float64(bytes) / fairBytes
	// Pleasantries lie near to many questions, and say little. What drew a long reply is not one.
	if next := position + 1; size < 1 && r.query.Vector != nil && (next == r.part.Len() || !r.isLongReply(next)) {
		return float32(max(math.Sqrt(size), leastWorth))
	}
	return float32(1 / max(size, 1))
}

// match returns the weights, by position, of the passages that match the question's words or meaning.
func (r ranking) match() (weights []float32, bearing float64) {
	weights, top := make([]float32, r.part.Len()), float32(1)
	for number, hit := range r.part.Search(search.Query{Text: r.query.Text, MaxPostings: questionPostings}, r.scope, hitCount) {
		if weights[hit.Position] = hit.Weight; number == 0 {
			top, bearing = max(top, hit.Weight), min(hit.Share/fullShare, float64(hit.Weight)/fullWeight)
		}
	}
	if r.query.Vector != nil {
		for _, hit := range r.part.Search(search.Query{Vector: r.query.Vector, Model: r.query.Model}, r.scope, hitCount) {
			weights[hit.Position] += meaningShare * top * float32(hit.Share)
			bearing = max(bearing, hit.Share-chanceShare)
		}
	}
	return weights, min(bearing*bearing, 1)
}

// addTime adds the evidence of the time that the question names, and reports whether
// there was any. A time that most of the passages are from tells none from another.
func (r ranking) addTime(weights []float32) bool {
	var within []int
	visible := 0
	for position := 0; r.when.isNamed() && position < r.part.Len(); position++ {
		if r.scope.Hides != nil && r.scope.Hides(r.part.Group(position)) {
			continue
		}
		if visible++; r.when.has(r.outline(position).at) {
			within = append(within, position)
		}
	}
	if len(within) == 0 || len(within) > visible*3/4 {
		return false
	}
	gain := float32(1)
	if top := slices.Max(weights); top > 0 {
		gain = timeShare * top
	}
	for number, position := range within {
		if weights[position] > 0 || number >= len(within)-hitCount {
			weights[position] = 2*weights[position] + gain
		}
	}
	return true
}

// spread returns the evidence, by position, for hits and for what they lend to.
func (r ranking) spread(hits []int, weights []float32) []float32 {
	evidence := make([]float32, len(weights))
	hasLent := map[uint64]bool{}
	for _, hit := range hits {
		group := r.part.Group(hit)
		// Squared, so that one strong hit outweighs a run of weak ones.
		share := weights[hit] * weights[hit]
		if r.isLongReply(hit) {
			if asked, isThere := r.messageBefore(hit); isThere && !hasLent[group] {
				evidence[asked] += askedShare * share
			}
			hasLent[group], share = true, replyShare*share
		}
		evidence[hit] += share
		for step := 1; step <= reach; step++ {
			share *= neighbourShare
			for _, position := range [...]int{hit - step, hit + step} {
				// Another chat's passages may be hidden.
				if position >= 0 && position < r.part.Len() && isSameChat(r.part.Group(position), group) {
					evidence[position] += share
				}
			}
		}
	}
	return evidence
}

// leaders returns the positions of the best match, of what may correct it, and of a follow-up's subject.
func (r ranking) leaders(matches []int) []int {
	positions := slices.Clone(matches[:min(len(matches), 1)])
	if at := slices.IndexFunc(matches, r.isUsers); at >= 0 {
		positions = append(positions, r.laterOn(matches[at])...)
	}
	if r.query.Previous != nil && domain.EstimateTokens(r.query.Text) <= followUpTokens {
		previous := *r.query.Previous
		previous.MaxPostings = sidePostings
		for _, hit := range r.part.Search(previous, r.scope, followUpCount) {
			if hit.Share >= fullShare {
				positions = append(positions, hit.Position)
			}
		}
	}
	return positions
}

// laterOn returns the user's messages that come after a passage, and are like it or have a reply that is.
func (r ranking) laterOn(position int) []int {
	own := r.part.Group(position)
	others := search.Scope{Hides: func(group uint64) bool { return group == own || r.scope.Hides != nil && r.scope.Hides(group) }}
	like := r.part.Like(position, r.query.Model)
	like.MaxPostings = sidePostings
	var later []int
	for _, hit := range r.part.Search(like, others, MaxMessages) {
		if hit.Share < laterShare || len(later) == laterCount {
			break
		}
		at, isThere := hit.Position, true
		if !r.isUsers(at) {
			at, isThere = r.messageBefore(at)
		}
		if isThere && at > position && r.isUsers(at) && r.part.Group(at) != own && !slices.Contains(later, at) {
			later = append(later, at)
		}
	}
	return later
}

func (r ranking) outline(position int) outline {
	meta, _ := r.part.Outline(position)
	return outlineOf(meta)
}

func (r ranking) isUsers(position int) bool { return r.outline(position).isUsers() }

// isLongReply reports whether a passage is one of several in a message that is not the user's.
func (r ranking) isLongReply(position int) bool {
	group := r.part.Group(position)
	isLong := position > 0 && r.part.Group(position-1) == group || position+1 < r.part.Len() && r.part.Group(position+1) == group
	return isLong && !r.isUsers(position)
}

// messageBefore returns the first passage of the message before a passage's, if that is of the same chat.
func (r ranking) messageBefore(position int) (first int, isThere bool) {
	startOf := func(position int) int {
		group := r.part.Group(position)
		return sort.Search(position, func(at int) bool { return r.part.Group(at) == group })
	}
	last := startOf(position) - 1
	if last < 0 || !isSameChat(r.part.Group(last), r.part.Group(position)) {
		return 0, false
	}
	return startOf(last), true
}

// bestFirst puts the more recent of equals first.
func bestFirst(a, b search.Hit) int {
	return cmp.Or(cmp.Compare(b.Weight, a.Weight), b.Position-a.Position)
}
