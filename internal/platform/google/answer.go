package google

import (
	"context"
	"io"
	"net/http"
	"strings"

	"google.golang.org/api/googleapi"
)

// Call is a call of an official REST client, of type C, that answers with an A.
type Call[C, A any] interface {
	Context(ctx context.Context) C
	Do(options ...googleapi.CallOption) (A, error)
}

// Answer makes a call of a client that uses a Session, and returns the answer as it
// was sent and unchecked. The official structs cannot tell false from absent, and a
// false that is lost on reading is lost from the next update too.
func Answer[C Call[C, A], A any](ctx context.Context, call C, options ...googleapi.CallOption) ([]byte, error) {
	var answer []byte
	if _, err := call.Context(context.WithValue(ctx, answerKey{}, &answer)).Do(options...); err != nil {
		return nil, err
	}
	return answer, nil
}

type answerKey struct{}

// divertAnswer hands a successful response's body to the Answer that waits for it,
// if any, and leaves the official client an empty object to decode.
func divertAnswer(ctx context.Context, response *http.Response) (err error) {
	answer, wanted := ctx.Value(answerKey{}).(*[]byte)
	if !wanted || response.StatusCode/100 != 2 {
		return nil
	}
	body := response.Body
	defer body.Close()
	response.Body = io.NopCloser(strings.NewReader("{}"))
	*answer, err = io.ReadAll(body)
	return err
}
