package search_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/domain"
	"parley/shared/llm"
	"parley/shared/search"
	"parley/shared/search/searchtest"
)

func passages(texts ...string) []search.Passage {
	var made []search.Passage
	for index, text := range texts {
		made = append(made, search.Passage{Group: uint64(index), Text: text})
	}
	return made
}

func build(t *testing.T, embedder search.Embedder, texts ...string) *search.Segment {
	t.Helper()
	made := passages(texts...)
	_, err := search.Embed(t.Context(), embedder, made)
	require.NoError(t, err)
	return search.Build(made)
}

// found is what a model would be given.
func found(index search.Index, query search.Query, deleted ...uint64) []string {
	var texts []string
	for _, hit := range index.BestFew(query, search.Scope{Deleted: deleted}) {
		texts = append(texts, index.Passage(hit.Position).Text)
	}
	return texts
}

func randomTexts(random *rand.Rand, count int) []string {
	texts := make([]string, count)
	for index := range texts {
		for range 3 + random.IntN(12) {
			texts[index] += fmt.Sprintf("word%d ", random.IntN(400))
		}
	}
	return texts
}

func TestFindsAPassageInEachScript(t *testing.T) {
	cases := map[string]string{
		"How long do refunds take?": "A refund is issued within fourteen days.",
		"cafe hours":                "The CAFÉ opens at nine.",
		"hotel":                     "Voici l’hôtel.",
		"tracking number":           `{"tracking_number": 4417}`,
		"Who runs IT?":              "Dana heads IT and facilities.",
		"error ｅ４０２１":               "E4021 means that the tray is empty.",
		"배송비는 얼마인가요?":               "제주 지역의 배송비가 삼천 원 추가됩니다.",
		"保修期多长？":                    "本产品的保修期为两年。",
		"パスワードを忘れました":               "パスワードの再設定は設定画面から行えます。",
		"сроки доставки":            "Доставка занимает три дня.",
	}
	var texts []string
	for _, text := range cases {
		texts = append(texts, text)
	}
	index := search.NewIndex(build(t, nil, texts...))
	for question, text := range cases {
		hits := found(index, search.Query{Text: question})
		require.NotEmpty(t, hits, question)
		assert.Equal(t, text, hits[0], question)
	}
}

func TestAQuestionWithNothingInCommonFindsNothing(t *testing.T) {
	index := search.NewIndex(build(t, nil, "Refunds take 30 days.", "환불은 30일 이내에 가능합니다."))
	for _, question := range []string{"", "?!", "Who are you?", "내일 서울 날씨"} {
		assert.Empty(t, found(index, search.Query{Text: question}), question)
	}
}

func TestAModelIsGivenOnlyTheBestFew(t *testing.T) {
	texts := append(slices.Repeat([]string{"Lanterns are in stock."}, 9), "Otters sleep afloat, under lanterns.")
	index := search.NewIndex(build(t, nil, texts...))
	assert.Len(t, found(index, search.Query{Text: "lanterns"}), 5)
	assert.Equal(t, texts[9:], found(index, search.Query{Text: "Do otters sleep under lanterns?"}))
}

func TestAFollowUpFindsItsSubjectAndANewQuestionItsOwn(t *testing.T) {
	for _, c := range []struct{ subject, rival, other, first, followUp, fresh string }{
		{
			"The kettle's warranty lasts two years; a longer one costs 39 euros.", "Extend a loan at the library desk.", "We sell tea.",
			"Is there a warranty on the kettle?", "Can I extend it?", "Any tea?",
		},
		{
			"Die Garantie des Wasserkochers gilt zwei Jahre.", "Ausleihen verlängern Sie am Schalter.", "Wir verkaufen Tee.",
			"Hat der Wasserkocher Garantie?", "Kann ich sie verlängern?", "Gibt es Tee?",
		},
		{"주전자의 보증 기간은 2년입니다.", "대출은 창구에서 연장하세요.", "녹차를 팝니다.", "주전자 보증이 있나요?", "연장할 수 있어요?", "녹차 있어요?"},
	} {
		for _, embedder := range []search.Embedder{nil, &searchtest.Embedder{}} {
			index := search.NewIndex(build(t, embedder, c.subject, c.rival, c.other))
			ask := func(text string, earlier ...string) []string {
				return found(index, search.NewQuery(t.Context(), embedder, text, earlier...))
			}
			assert.Contains(t, ask(c.followUp, c.first), c.subject)
			assert.Contains(t, ask("?", c.followUp, c.first), c.subject)
			assert.Contains(t, ask(c.fresh, c.first), c.other)
			assert.Equal(t, c.subject, ask(c.subject, c.fresh)[0])
		}
	}
}

func TestAScopeHoldsForWordsVectorsAndEarlierMessages(t *testing.T) {
	embedder := &searchtest.Embedder{Synonyms: map[string]string{"automobile": "car"}}
	staff, public := map[string]string{"audience": "staff"}, map[string]string{"audience": "public", "lang": "en"}
	made := passages(append(slices.Repeat([]string{"Car keys."}, 500), "Car parks close at ten, and open at six.")...)
	for index := range made {
		made[index].Labels = search.LabelsOf(staff)
	}
	made[500].Labels = search.LabelsOf(public)
	_, err := search.Embed(t.Context(), embedder, made)
	require.NoError(t, err)
	index := search.NewIndex(search.Build(search.Passages(search.Build(made))))

	for _, texts := range [][]string{{"car keys"}, {"automobile"}, {"Why?", "car keys"}} {
		query := search.NewQuery(t.Context(), embedder, texts[0], texts[1:]...)
		hits := index.Search(query, search.Scope{Labels: search.LabelsOf(map[string]string{"audience": "public"})}, 10)
		require.Len(t, hits, 1, texts)
		assert.Equal(t, 500, hits[0].Position)
		assert.Empty(t, index.Search(query, search.Scope{Labels: search.LabelsOf(staff, public)}, 10))
		assert.Empty(t, index.Search(query, search.Scope{Labels: search.LabelsOf(map[string]string{"audiences": "taff"})}, 10))
	}
}

func TestALonePassageIsFoundByAChattyQuestion(t *testing.T) {
	index := search.NewIndex(build(t, nil, "The warranty on kettles lasts two years."))
	question := "Hello! My cousin bought a kettle at your Leeds shop last week and wonders about the warranty."
	assert.Len(t, found(index, search.Query{Text: question}), 1)
}

func TestALongQuestionIsSearchedByBothEnds(t *testing.T) {
	index := search.NewIndex(build(t, nil, "Otters sleep afloat.", "Herons nest in colonies."))
	question := "Otters? " + strings.Repeat("and so it is ", 10_000) + "Herons?"
	assert.Len(t, found(index, search.NewQuery(t.Context(), nil, question)), 2)
}

func TestSegmentsRankAsTheirMergeDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := randomTexts(random, 300)
	var parts []*search.Segment
	for part := range slices.Chunk(texts, 70) {
		reopened, err := search.Open(build(t, nil, part...).Bytes())
		require.NoError(t, err)
		parts = append(parts, reopened)
	}
	apart, merged := search.NewIndex(parts...), search.NewIndex(search.Build(search.Passages(parts...)))
	for _, question := range randomTexts(random, 30) {
		hits := apart.Search(search.Query{Text: question}, search.Scope{}, 5)
		require.Len(t, hits, 5)
		require.Equal(t, merged.Search(search.Query{Text: question}, search.Scope{}, 300)[:5], hits)
		for rank, hit := range hits {
			assert.Equal(t, texts[hit.Position], apart.Passage(hit.Position).Text)
			assert.True(t, hit.Score() > 0 && hit.Score() <= hits[max(rank-1, 0)].Score() && hit.Score() <= 1)
		}
	}
}

func TestBestIsTheStartOfASortWithTheLaterOfEqualsFirst(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 300 {
		weights := make([]float32, random.IntN(200))
		var above []int
		for position := range weights {
			if weights[position] = float32(random.IntN(30)-5) / 7; weights[position] > 0 {
				above = append(above, position)
			}
		}
		slices.SortStableFunc(above, func(a, b int) int { return cmp.Compare(weights[a], weights[b]) })
		slices.Reverse(above)
		limit := random.IntN(40)
		best := search.Best(weights, limit)
		require.True(t, slices.Equal(above[:min(limit, len(above))], best), "%v of %v", best, weights)
	}
}

func TestMeaningFindsWhatWordsCannot(t *testing.T) {
	for _, bias := range []float64{0, 1.5} {
		embedder := &searchtest.Embedder{Bias: bias, Synonyms: map[string]string{"automobile": "car", "mended": "repaired"}}
		texts := slices.Insert(randomTexts(rand.New(rand.NewPCG(3, 4)), 1500), 700, "Car repaired cheaply.")
		index := search.NewIndex(build(t, embedder, texts...))
		query := search.NewQuery(t.Context(), embedder, "automobile mended")

		require.NotEmpty(t, found(index, query))
		assert.Equal(t, "Car repaired cheaply.", found(index, query)[0])
		assert.Empty(t, found(index, search.Query{Text: query.Text}))
		assert.NotContains(t, found(index, query, 700), "Car repaired cheaply.", "a hidden passage")
		query.Model.Name = "another"
		assert.Empty(t, found(index, query), "vectors of another model")
	}
}

func TestASegmentKeepsTheVectorsOfOneModel(t *testing.T) {
	synonyms := map[string]string{"automobile": "car"}
	old, current := &searchtest.Embedder{Name: "old"}, &searchtest.Embedder{Name: "new", Synonyms: synonyms}
	query := search.NewQuery(t.Context(), current, "automobile")
	both := search.Passages(build(t, old, "car"), build(t, current, "boat"))

	mixed := search.Build(both)
	assert.Empty(t, mixed.Model())
	assert.True(t, search.NewRef("p/", mixed).NeedsRewrite(current))
	assert.NotContains(t, found(search.NewIndex(mixed), query), "car")

	_, err := search.Embed(t.Context(), current, both)
	require.NoError(t, err)
	whole := search.Build(both)
	assert.False(t, search.NewRef("p/", whole).NeedsRewrite(current))
	assert.Contains(t, found(search.NewIndex(whole), query), "car")
}

type hungEmbedder struct{ searchtest.Embedder }

func (*hungEmbedder) Embed(ctx context.Context, _ llm.EmbedRequest) (llm.EmbedResponse, error) {
	<-ctx.Done()
	return llm.EmbedResponse{}, ctx.Err()
}

func TestAHungEmbedderLeavesTimeForWords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		assert.Equal(t, search.Query{Text: "otters"}, search.NewQuery(ctx, &hungEmbedder{}, "otters"))
		gaveAny, err := search.Embed(ctx, &hungEmbedder{}, passages("Otters sleep afloat."))
		require.Error(t, err)
		assert.False(t, gaveAny)
		assert.NoError(t, ctx.Err())
	})
}

// pickyEmbedder refuses any request that has a text with its word.
type pickyEmbedder struct {
	searchtest.Embedder
	word  string
	calls atomic.Int32
}

func (e *pickyEmbedder) Embed(ctx context.Context, request llm.EmbedRequest) (llm.EmbedResponse, error) {
	e.calls.Add(1)
	if strings.Contains(strings.Join(request.Texts, " "), e.word) {
		return llm.EmbedResponse{}, domain.Errorf(domain.CodeProviderRefused, "refused")
	}
	return e.Embedder.Embed(ctx, request)
}

func TestARefusedPassageCostsOnlyItsOwnVector(t *testing.T) {
	embedder := &pickyEmbedder{word: "forbidden"}
	embedder.Synonyms = map[string]string{"automobile": "car"}
	texts := randomTexts(rand.New(rand.NewPCG(1, 1)), 200)
	texts[20], texts[21] = "Something forbidden.", "Car, car, car, car, car, car, car, car, car."
	segment := build(t, embedder, texts...)
	index := search.NewIndex(segment)
	assert.Contains(t, found(index, search.NewQuery(t.Context(), embedder, "automobile")), texts[21])
	assert.Contains(t, found(index, search.NewQuery(t.Context(), embedder, "something")), texts[20])
	assert.False(t, search.NewRef("p/", search.Build(search.Passages(segment))).NeedsRewrite(embedder), "it would be sent again")
}

func TestAModelThatRefusesEverythingIsAnError(t *testing.T) {
	embedder := &pickyEmbedder{word: " "}
	gaveAny, err := search.Embed(t.Context(), embedder, passages(randomTexts(rand.New(rand.NewPCG(1, 1)), 64)...))
	require.Error(t, err)
	assert.False(t, gaveAny)
	assert.Less(t, embedder.calls.Load(), int32(10))
}

type brokenEmbedder struct{ searchtest.Embedder }

func (*brokenEmbedder) Embed(context.Context, llm.EmbedRequest) (llm.EmbedResponse, error) {
	panic("a vendor's SDK broke")
}

func TestAPanicWhileEmbeddingIsAnError(t *testing.T) {
	_, err := search.Embed(t.Context(), &brokenEmbedder{}, passages("Otters sleep afloat."))
	require.ErrorContains(t, err, "panic")
}

func TestOpenRefusesAnyDamage(t *testing.T) {
	data := build(t, &searchtest.Embedder{}, "Otters sleep afloat.").Bytes()
	for at := range data {
		_, err := search.Open(data[:at])
		require.Error(t, err)
		changed := slices.Clone(data)
		changed[at] ^= 1
		_, err = search.Open(changed)
		require.Error(t, err)
	}
}
