package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALostSegmentIsMadeAgainWhileTheSparkGoesOnAnswering(t *testing.T) {
	t.Parallel()
	for _, fate := range []string{"deleted", "damaged"} {
		s, site := newFileStage(t, setup{})
		books := s.admin.newLibrary()
		page := site.offer("kettles.html", []byte("<html><title>Kettles</title><p>Descale the kettle monthly.</p></html>"))
		books.add(object{"text": refundFact, "externalId": "policy", "metadata": object{"audience": "public"}})
		books.add(object{"link": page["url"]})
		books.add(object{"path": books.uploadFile(docxSaying("The tug is called Tern."), object{"name": "fleet.docx"})["path"]})
		books.add(object{"text": "Lanterns are in aisle four."})
		lost := slices.DeleteFunc(s.storedWith("fourteen days"), func(name string) bool { return !strings.Contains(name, "/segments/") })
		require.Len(t, lost, 1)
		require.Contains(t, s.storedWith("called Tern"), lost[0], "the four are merged")
		books.add(object{"text": "Bicycles carry a warranty."})
		bucket, fetched := s.ports("").Bucket, site.fetched()
		require.NoError(t, bucket.Put(t.Context(), lost[0], []byte("PSEG and then noise")))
		if fate == "deleted" {
			require.NoError(t, bucket.Delete(t.Context(), lost[0]))
		}

		cold := s.admin.at(s.newInstance()).library(books.spark)
		s.workers["ingest"] = s.function("ingest").Workers()["ingest"]
		cold.ask("Is there a warranty?")
		assert.Contains(t, s.lastPrompt().Text(), "Bicycles carry")
		s.settle()

		for question, passage := range map[string]string{"refunds": "fourteen", "kettle": "monthly", "tug": "Tern", "lanterns": "aisle", "bicycles": "warranty"} {
			assert.Equal(t, 1, strings.Count(strings.Join(cold.found(question), "\n"), passage), question)
		}
		assert.Equal(t, fetched, site.fetched(), "a link is read from its copy")
		assert.Len(t, stringsAt(cold.post(books.path+"/search", object{"query": "refunds", "filter": object{"audience": "public"}}), "data.#.id"), 1)
		books.add(object{"text": "Refunds now take one week.", "externalId": "policy"})
		assert.Len(t, books.list(books.path), 5)
	}
}

func TestALinkAddedAgainReplacesItself(t *testing.T) {
	t.Parallel()
	s, site := newFileStage(t, setup{})
	books := s.admin.newLibrary()
	var link any
	for _, day := range []string{"Fridays", "Mondays"} {
		link = site.offer("ferry.txt", []byte("The ferry sails on "+day+"."))["url"]
		books.add(object{"link": link})
	}
	assert.Equal(t, []string{"The ferry sails on Mondays."}, books.found("ferry"))

	for number := range 3 {
		books.add(object{"text": refundFact, "title": fmt.Sprint("Policy ", number)})
	}
	assert.Len(t, books.list(books.path+"?externalId="+url.QueryEscape(fmt.Sprint(link))), 1)
	assert.Empty(t, books.list(books.path+"?externalId=ferry"))
	assert.Len(t, books.list(books.path+"?search=POLICY&limit=2"), 3)
	assert.Len(t, books.list(books.path+"?search=ferry&limit=1"), 1)
}

func TestHTMLSentAsTextIsReadAsHTML(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	for text, passage := range map[string]string{
		`<h2 class="x">Refunds</h2><p>Caf&eacute; <b>only</b></p><script>track()</script>`: "## Refunds\n\nCafé **only**",
		"Refunds for a café<p>take a week.</p>\r\n":                                        "Refunds for a café\n\ntake a week.",
		"\uFEFF<!DOCTYPE html>\n<html><body>Refunds take a week.":                          "Refunds take a week.",
		"Refunds need a <form> tag, if x < 3.":                                             "",
		"For refunds, paste <script src=r.js></script>":                                    "",
		"<refunds>14</refunds>":                                                            "",
		"<p align=center>Shop</p>\n\n# Refunds\n\n- one\n- two":                            "",
	} {
		if passage == "" {
			passage = text
		}
		books := s.admin.newLibrary()
		books.add(object{"text": text})
		assert.Equal(t, []string{passage}, books.found("refunds"))
	}
}

func TestAnItemIsKnownByItsFilesNameBesideItsTitle(t *testing.T) {
	t.Parallel()
	s, _ := newFileStage(t, setup{variables: map[string]string{"PARLEY_EMBEDDING_MODEL": "none"}})
	for title, want := range map[string]string{
		"(anonymous)": "zephyr.html", "Untitled": "zephyr.html", "Microsoft Word - draft3.doc": "zephyr.html", "Anonymous tips": "Anonymous tips", "환불": "환불",
	} {
		books := s.admin.newLibrary()
		page := "<html><title>" + title + "</title><p>" + refundFact + "</p></html>"
		item := books.get(books.add(object{"path": books.uploadFile([]byte(page), object{"name": "zephyr.html"})["path"]}))
		assert.Equal(t, []string{want, "zephyr.html"}, []string{item.text("data.title"), item.text("data.fileName")})
		assert.Equal(t, []string{refundFact}, books.found("zephyr"))
	}
}

func TestBadMetadataAndFiltersAreRefused(t *testing.T) {
	t.Parallel()
	books := newStage(t).admin.newLibrary()
	books.post(books.path, object{"text": "a", "metadata": object{"year": 2027}}).refuses(http.StatusBadRequest, "metadata")
	books.post(books.path, object{"text": "a", "metadata": object{"": "x"}}).refuses(http.StatusBadRequest, "metadata")
	books.post(books.path+"/search", object{"query": "a", "filter": object{"": "x"}}).refuses(http.StatusBadRequest, "filter")
}

func TestATextSentAgainWithItsExternalIDIsKeptOnce(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	books := s.admin.newLibrary()
	for _, tries := range []int{2, 1} {
		for range tries {
			books.post(books.path, object{"text": refundFact, "externalId": "text-1"}).expect(http.StatusAccepted)
		}
		s.settle()
		assert.Len(t, books.list(books.path), 1)
		assert.Equal(t, []string{refundFact}, books.found("refunds"))
	}
}

func TestALinkIsTriedAgainWhileItsSiteIsBusy(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]string{http.StatusTooManyRequests: "ready", http.StatusServiceUnavailable: "ready", http.StatusNotFound: "failed"} {
		var fetches atomic.Int64
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if fetches.Add(1) == 1 {
				w.WriteHeader(status)
			}
			_, _ = io.WriteString(w, refundFact)
		}))
		t.Cleanup(site.Close)
		s := newStage(t, setup{variables: map[string]string{"PARLEY_FETCH_ALLOW": site.Listener.Addr().String()}})
		books := s.admin.newLibrary()
		id := books.post(books.path, object{"link": site.URL}).expect(http.StatusAccepted).text("data.id")
		s.settleLater()
		assert.Equal(t, want, books.get(books.path+"/"+id).text("data.status"), status)
	}
}
