package docs

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/code"
)

// curlWrapper keeps a copy of each answer, since curl exits with 0 on a 400 and a pipe may hide the body.
const curlWrapper = `#!/usr/bin/env bash
set -o pipefail
'%s' --dump-header "$RECORD/$$.head" "$@" | tee "$RECORD/$$.body"
`

var statusLine = regexp.MustCompile(`(?m)^HTTP/\S+ (\d+)`)

// refusals returns the error in each of a command's answers from curl.
func refusals(record string) (found []string) {
	heads, _ := filepath.Glob(filepath.Join(record, "*.head"))
	for _, head := range heads {
		statuses := statusLine.FindAllStringSubmatch(read(head), -1) // Retries give several.
		if status := errorIn(read(strings.TrimSuffix(head, ".head") + ".body")); status != "" {
			found = append(found, status)
		} else if last := len(statuses) - 1; last >= 0 && statuses[last][1] >= "400" {
			found = append(found, "HTTP "+statuses[last][1])
		}
	}
	return found
}

// errorIn returns the status of an error envelope or a failed operation, alone or in a stream.
func errorIn(body string) string {
	messages := json.NewDecoder(strings.NewReader(body[max(0, strings.Index(body, "{")):]))
	for {
		var message struct {
			Error *struct {
				Code   int32
				Status string
			}
		}
		switch err := messages.Decode(&message); {
		case err != nil:
			return ""
		case message.Error == nil:
		case message.Error.Status != "":
			return message.Error.Status
		default:
			return code.Code(message.Error.Code).String()
		}
	}
}
