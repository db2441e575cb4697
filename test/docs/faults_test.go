package docs

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWrongCommandsFail(t *testing.T) {
	t.Parallel()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/refused":
			http.Error(w, `{"error": {"code": 409, "status": "ABORTED"}}`, http.StatusConflict)
		case "/failed":
			_, _ = io.WriteString(w, `{"done": true, "error": {"code": 6}}`)
		}
	}))
	t.Cleanup(api.Close)
	s := newShell(t)
	s.send("API=" + api.URL + "; echo")

	for script, want := range map[string]string{
		`curl $API/fine`:                              "",
		`curl $API/fine # ABORTED`:                    "was not answered with ABORTED",
		`curl $API/refused`:                           "was answered with ABORTED",
		`curl $API/refused # ABORTED`:                 "",
		`curl $API/refused # NOT_FOUND`:               "was answered with ABORTED",
		`curl $API/refused -o answer.json`:            "was answered with HTTP 409",
		`name=$(curl $API/refused | jq .name)`:        "was answered with ABORTED",
		`curl $API/failed`:                            "was answered with ALREADY_EXISTS",
		`curl -N $API/refused # until Ctrl-C`:         "was answered with",
		`tail -f examples/gke.json # until Ctrl-C`:    "",
		`tail -f absent # until Ctrl-C`:               "exited with 1",
		`fleetgate version --nonsense`:                "exited with 1",
		`(exit 2) # exits with 2`:                     "",
		`true # exits with 2`:                         "did not exit with 2",
		`false | cat`:                                 "exited with 1",
		`false && true`:                               "exited with 1",
		`for n in 1 0; do (exit $n); done`:            "exited with 1",
		`export NAME=$(false)`:                        "exited with 1",
		`command -v kubectl gcloud helm docker`:       "exited with 1",
		"grep -x two <<EOF >found.txt\none\ntwo\nEOF": "",
	} {
		err := s.run(mustParse(t, script)[0])
		if want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, want, script)
		}
	}
	assert.ErrorContains(t, s.run(mustParse(t, `echo $UNSET`)[0]), "unbound variable")
}

func TestMarkers(t *testing.T) {
	t.Parallel()
	const block = "```sh\nfirst\nsecond\n```\n"
	commands, err := parsePage("a.md", []byte("<!-- not run: why -->\n"+block+"<!-- given:\nbefore\n-->\n"+block)).commands()
	require.NoError(t, err)
	var found []string
	for _, c := range commands {
		found = append(found, c.where+" "+c.text)
	}
	assert.Equal(t, []string{"a.md:7 before", "a.md:10 first", "a.md:11 second"}, found)

	for source, want := range map[string]string{
		"<!-- not run: -->\n" + block:             "needs a reason",
		"<!-- not run: why -->\nWords.\n" + block: "a shell block after it",
		"```sh\necho https://example.com\n```":    "example.com is beyond loopback",
		"```sh\nsleep 5\n```":                     "wait for a condition",
		"```sh\necho 'open\n```":                  "closing quote",
	} {
		_, err := parsePage("a.md", []byte(source)).commands()
		assert.ErrorContains(t, err, want)
	}
}
