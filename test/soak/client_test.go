package soak

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// send makes one attempt, and returns the status 0 if it got no answer.
func (f *fleet) send(r *replica, method, path, body string) (status int, answer simkit.Object) {
	request, err := http.NewRequestWithContext(f.Context(), method, "http://"+r.address+"/v1/"+path, strings.NewReader(body))
	require.NoError(f, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := f.http.Do(request)
	if err != nil {
		return 0, nil
	}
	defer response.Body.Close()
	if json.NewDecoder(response.Body).Decode(&answer) != nil {
		return 0, nil
	}
	return response.StatusCode, answer
}

func (f *fleet) anyReplica() *replica {
	first := rand.N(len(f.replicas))
	for i := range f.replicas {
		if r := f.replicas[(first+i)%len(f.replicas)]; r.up.Load() {
			return r
		}
	}
	return f.replicas[first]
}

// call tries replicas until one gives a definite answer, as a careful client would.
func (f *fleet) call(method, path, body string) (status int, answer simkit.Object) {
	for end := time.Now().Add(patience); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
		switch status, answer = f.send(f.anyReplica(), method, path, body); status {
		case 0, http.StatusServiceUnavailable:
		case http.StatusInternalServerError:
			f.Errorf("%s %s: %s", method, path, answer.JSON())
		default:
			return status, answer
		}
	}
	f.Errorf("%s %s never got an answer", method, path)
	return status, answer
}

func (f *fleet) must(method, path, body string) simkit.Object {
	status, answer := f.call(method, path, body)
	require.Equal(f, http.StatusOK, status, "%s %s: %s", method, path, answer.JSON())
	return answer
}

// once is call under a new request id, so that its retries have no effect of their own.
func (f *fleet) once(method, path, body string) (id string, status int, answer simkit.Object) {
	id = fmt.Sprint("request-", f.requests.Add(1))
	switch {
	case strings.Contains(path, ":"):
		body = with(body, "requestId", id)
	case strings.Contains(path, "?"):
		path += "&requestId=" + id
	default:
		path += "?requestId=" + id
	}
	status, answer = f.call(method, path, body)
	return id, status, answer
}

// mustOnce is for the writes that return no operation.
func (f *fleet) mustOnce(method, path, body string) {
	_, status, answer := f.once(method, path, body)
	require.Equal(f, http.StatusOK, status, "%s %s: %s", method, path, answer.JSON())
}

// await returns an operation once it has finished.
func (f *fleet) await(op simkit.Object) simkit.Object {
	f.until(op.Text("name")+" has finished", func() bool {
		if !op.Bool("done") {
			op = f.must("GET", op.Text("name")+":wait?timeout=3s", "")
		}
		return op.Bool("done")
	})
	return op
}

// all yields a list's items, and holds only one page at a time.
func (f *fleet) all(path, field string) iter.Seq[simkit.Object] {
	return func(yield func(simkit.Object) bool) {
		for token, more := "", true; more; more = token != "" {
			page := f.must("GET", path+"?pageSize=500&pageToken="+token, "")
			for _, item := range page.Objects(field) {
				if !yield(item) {
					return
				}
			}
			token = page.Text("nextPageToken")
		}
	}
}

// with returns a JSON body with a value at a dotted path.
func with(body, path string, value any) string {
	object := simkit.MustParse(body)
	object.Set(path, value)
	return string(object.JSON())
}

// reasonOf returns the reason of a refusal or a failed operation, or else "OK".
func reasonOf(answer simkit.Object) string {
	for _, detail := range answer.Objects("error.details") {
		if detail.Has("reason") {
			return detail.Text("reason")
		}
	}
	return cmp.Or(answer.Text("error.message"), "OK")
}
