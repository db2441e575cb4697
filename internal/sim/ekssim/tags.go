package ekssim

import (
	"maps"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"
)

const maxTags = 50

// tagCharacters has no count, since a counted repeat of Unicode classes compiles to megabytes.
var tagCharacters = regexp.MustCompile(`^[\pL\pZ\pN_.:/=+@-]*$`)

func isTagText(text string, maxLength int) bool {
	return utf8.RuneCountInString(text) <= maxLength && tagCharacters.MatchString(text)
}

// badRequest is how the calls on tags refuse. They have error types of their own.
func badRequest(format string, args ...any) error {
	return refusal(http.StatusBadRequest, "BadRequestException", format, args...)
}

func isAWSTag(key string) bool { return strings.HasPrefix(strings.ToLower(key), "aws:") }

func checkTags(tags object, refuse func(string, ...any) error) error {
	if len(tags) > maxTags {
		return refuse("A resource can have at most %d tags.", maxTags)
	}
	for key, value := range tags {
		if text, ok := value.(string); !ok || key == "" || !isTagText(key, 128) || !isTagText(text, 256) {
			return refuse("The tag %q has an invalid key or value.", key)
		}
		if isAWSTag(key) {
			return refuse("Tag keys that start with aws: are reserved.")
		}
	}
	return nil
}

// openByARN finds the resource in the path among those of the caller's account and region.
func (p *Platform) openByARN(c call) (name, object, error) {
	arn := c.PathValue("arn")
	for key, r := range p.records {
		if strings.HasPrefix(key, string(c.target)+"/") && arn != "" && r.Body.Text(r.Name.resourceType().arnField) == arn {
			body := r.Body.Clone()
			body.Default("tags", object{})
			return r.Name, body, nil
		}
	}
	return "", nil, refusal(http.StatusNotFound, "NotFoundException", "Resource was not found: %s", arn)
}

func (p *Platform) listTags(c call) (object, error) {
	_, body, err := p.openByARN(c)
	return pick(body, "tags"), err
}

func (p *Platform) tag(c call) (object, error) {
	n, body, err := p.openByARN(c)
	if err != nil {
		return nil, err
	}
	added := c.body.Object("tags")
	if len(added) == 0 {
		return nil, badRequest("At least one tag is required.")
	}
	// AWS's own tags do not count against the limit.
	own := body.Object("tags").Clone()
	maps.DeleteFunc(own, func(key string, _ any) bool { return isAWSTag(key) })
	maps.Copy(own, added)
	if err := checkTags(own, badRequest); err != nil {
		return nil, err
	}
	maps.Copy(body.Object("tags"), added)
	p.save(n, body)
	return object{}, nil
}

func (p *Platform) untag(c call) (object, error) {
	n, body, err := p.openByARN(c)
	if err != nil {
		return nil, err
	}
	keys := c.URL.Query()["tagKeys"]
	if len(keys) == 0 {
		return nil, badRequest("At least one tag key is required.")
	}
	for _, key := range keys {
		if isAWSTag(key) {
			return nil, badRequest("Tag keys that start with aws: are reserved.")
		}
		delete(body.Object("tags"), key)
	}
	p.save(n, body)
	return object{}, nil
}
