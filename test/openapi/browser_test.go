package openapi_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// patience bounds a browser's life, so that a stuck test fails with a message.
const patience = 3 * time.Minute

// tab is a page in headless Chromium, with a record of what it asked for and complained of.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu                   sync.Mutex
	requests, complaints []string
}

func openTab(t *testing.T, url string) *tab {
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("this test needs chromium on PATH")
	}
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.StartTimeout(patience), chromedp.WindowSize(1280, 1400), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// Chromium looks up its maker's hosts on its own account. A page's attempt is still recorded.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	t.Cleanup(cancel)
	b := &tab{t: t}
	b.ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(b.record))
	t.Cleanup(cancel)
	b.do(chromedp.Navigate(url))
	return b
}

func (b *tab) record(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, event.Request.URL)
	case *log.EventEntryAdded: // a breach of the content policy, or a file that did not load
		if event.Entry.Level == log.EntryLevelError {
			b.complaints = append(b.complaints, event.Entry.Text)
		}
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, event.ExceptionDetails.Text)
	}
}

func (b *tab) recorded() (requests, complaints []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.requests, b.complaints
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, action)
	require.NoError(b.t, err)
	return result
}

func TestThePageCreatesAClusterAndStaysOnItsOrigin(t *testing.T) {
	t.Parallel()
	const (
		admin  = "user:oncall@example.com"
		create = "#operations-Clusters-createCluster "
		list   = "#operations-Clusters-listClusters "
		watch  = "#operations-Events-watchEvents "
	)
	g := gatewaytest.Start(t, gatewaytest.Options{})
	g.Grant("root", "admin", admin, "")
	b := openTab(t, g.URL+"/docs")

	b.click(".auth-wrapper .authorize")
	b.do(chromedp.SendKeys(chromedp.CSS(".auth-container input"), gatewaytest.Token(admin)))
	b.click(".auth-container .authorize")
	b.click(".auth-container .btn-done")

	b.click(create + ".opblock-summary-control")
	b.do(chromedp.WaitVisible(chromedp.CSS(create + "textarea")))
	b.click(create + ".execute")
	answer := run(b, chromedp.Text(chromedp.CSS(create+".live-responses-table tbody")))
	require.Contains(t, answer, `"target": "projects/demo/clusters/web"`)
	assert.Contains(t, answer, `"requester": "`+admin+`"`)
	g.Until("projects/demo/clusters/web", func(cluster *gatewaytest.Answer) bool { return cluster.Text("state") == "ACTIVE" })

	// A platform's fields are looked up as they are unfolded.
	b.click(create + "[data-name=model]")
	for _, field := range []string{"gke", "releaseChannel"} {
		b.do(chromedp.Click(chromedp.Search(`//tr[td[1]="` + field + `"]/td[2]//button`)))
	}
	assert.Contains(t, run(b, chromedp.Text(chromedp.CSS(create+".model-box"))), "RAPID")

	// Our own enums are open in the document, and still a choice here.
	b.click(list + ".opblock-summary-control")
	assert.Contains(t, run(b, chromedp.Text(chromedp.CSS(list+"[data-param-name=view] select"))), "FULL")

	b.click("#operations-tag-Events .expand-operation")
	b.click(watch + ".opblock-summary-control")
	assert.Contains(t, run(b, chromedp.Text(chromedp.CSS(watch+".opblock-description"))), "Streams events")
	assert.False(t, run(b, chromedp.Evaluate[bool](`!!document.querySelector("`+watch+`.execute")`)), "trying a watch would hang")

	requests, complaints := b.recorded()
	assert.Empty(t, complaints)
	assert.Contains(t, requests, g.URL+"/v1/projects/demo/clusters?clusterId=web")
	for _, url := range requests {
		assert.True(t, strings.HasPrefix(url, g.URL+"/") || strings.HasPrefix(url, "data:"), url)
	}

	// Nor could it leave if it tried.
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the page reached another origin") }))
	defer other.Close()
	assert.Equal(t, "blocked", run(b, chromedp.Evaluate[string](
		`fetch("`+other.URL+`", {mode: "no-cors"}).then(() => "sent", () => "blocked")`, chromedp.EvalAwaitPromise)))
}
