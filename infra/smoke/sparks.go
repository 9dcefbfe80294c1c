package smoke

import (
	"net/http"
	"slices"
	"strings"

	"parley/infra/client"
	"parley/shared/api"
	"parley/shared/api/knowledgeapi"
	"parley/shared/api/sparks"
	"parley/shared/api/uploads"
	"parley/shared/domain"
)

const (
	sparksPath = "/api/v1/sparks"
	slug       = "smoke"
	fact       = "The lighthouse keeper's boat is called Marigold."
)

func (r *run) checkSparks(p *probe) {
	r.sparkID = data[made](p, r.user, http.MethodPost, sparksPath, client.Object{"name": r.name, "slug": slug}).ID
	r.spark = sparksPath + "/" + r.sparkID
	const prompt = "Answer briefly, and do just what is asked."
	p.call(r.user, http.MethodPut, r.spark, client.Object{"systemPrompt": prompt}, nil)
	spark := data[sparks.Spark](p, r.user, http.MethodGet, sparksPath+"/"+slug, nil)
	p.expect(spark.SystemPrompt != nil && *spark.SystemPrompt == prompt, "a spark, read by its slug, to have its new prompt")
	p.lists(r.user, sparksPath, r.sparkID)
}

func (r *run) checkSharing(p *probe) {
	share := r.spark + "/shares/" + r.mateID
	p.refused(r.mate, http.MethodGet, r.spark, http.StatusForbidden)
	p.call(r.user, http.MethodPut, share, nil, nil)
	spark := data[sparks.Spark](p, r.mate, http.MethodGet, r.spark, nil)
	p.expect(spark.SystemPrompt == nil, "a shared spark's prompt to stay hidden")
	p.call(r.user, http.MethodDelete, share, nil, nil)
	p.refused(r.mate, http.MethodGet, r.spark, http.StatusForbidden)
}

func (r *run) checkKnowledge(p *probe) {
	path := p.upload(r.user, client.File{Name: "harbour.txt"}, fact)
	listed := data[[]uploads.Upload](p, r.user, http.MethodGet, "/api/v1/uploads", nil)
	p.expect(slices.ContainsFunc(listed, func(upload uploads.Upload) bool { return upload.Path == path }), "an upload to be listed")

	all := r.spark + "/knowledge"
	item := data[knowledgeapi.Item](p, r.user, http.MethodPost, all, client.Object{"path": path})
	one := all + "/" + item.ID
	p.await("the ingest worker", func() bool {
		item = data[knowledgeapi.Item](p, r.user, http.MethodGet, one, nil)
		return item.Status != domain.ItemPending
	})
	p.expect(item.Status == domain.ItemReady, "the item to be ready, not: %s", item.Error)
	p.lists(r.user, all, item.ID)
	if p.err == nil {
		p.fail("delete an upload", r.user.DeleteUpload(p.ctx, path))
	}
	p.downloads(r.user, data[knowledgeapi.ItemSource](p, r.user, http.MethodGet, one+"/source", nil).URL, fact)

	question := client.Object{"query": "What is the lighthouse keeper's boat called?"}
	found := data[[]api.Citation](p, r.user, http.MethodPost, all+"/search", question)
	p.expect(len(found) > 0 && strings.Contains(found[0].Text, "Marigold"), "a search to find the passage")
	p.call(r.user, http.MethodDelete, one, nil, nil)
	p.expect(len(data[[]api.Citation](p, r.user, http.MethodPost, all+"/search", question)) == 0, "a deleted item not to be found")
}

func (r *run) checkSparkDeletion(p *probe) {
	p.call(r.user, http.MethodDelete, r.spark, nil, nil)
	p.refused(r.user, http.MethodGet, r.spark, http.StatusNotFound)
}
