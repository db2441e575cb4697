package service

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

const (
	defaultPageSize = 50
	maxPageSize     = 1000
	// maxPageBytes is half of what gRPC clients accept by default. A single larger item gets a page to itself.
	maxPageBytes = 2 << 20
	// maxReads bounds the queries for one page, which takes many if the hidden rows are large.
	maxReads = 8
	// maxHidden bounds a page's cost: once it has passed over this many rows that
	// the caller may not see, it ends, short or even empty, with a token.
	maxHidden = 2000
	// fewScopes is how many scopes a query can have before planning it costs more than reading a page.
	fewScopes = 10
)

type listRequest interface {
	GetPageSize() int32
	GetPageToken() string
	GetFilter() string
}

// listing describes one of the API's lists, whose items are of type T.
type listing[T any] struct {
	// name goes into page tokens, so that a token works only for its own list and filter.
	name   string
	parent resource.Name
	fetch  func(store.Page) (rows []T, more bool, err error)
	// size is an item's size in the response, in bytes.
	size    func(T) int
	key     func(T) string
	visible func(iam.Access, T) bool
	// scopes, if set, replaces Access.Scopes, for rows that may be visible through a binding on something else.
	scopes func(iam.Access, resource.Name) []store.Scope
	// watchable says that pages come with a resume token.
	watchable bool
	// start, if set, gives the key that the first page comes after.
	start func(head store.Cursor) string
}

type page[T any] struct {
	items []T
	next  string
	// resume is the event log's position before the first page was read.
	resume string
}

// paged returns one page of what the caller may see of a list.
func paged[T any](ctx context.Context, b *Backend, in listRequest, list listing[T]) (p page[T], err error) {
	if in.GetPageSize() < 0 {
		return p, problem.Invalid("page_size", "%d must be 0 or more", in.GetPageSize())
	}
	access, part := iam.AccessFrom(ctx), store.Page{Parent: list.parent, Filter: in.GetFilter(), MaxBytes: maxPageBytes}
	if list.scopes == nil {
		list.scopes = iam.Access.Scopes
	}
	part.Scopes = list.scopes(access, list.parent)
	query := fmt.Sprintf("%s\x00%s\x00%s", list.name, list.parent, in.GetFilter())
	content, err := b.tokens.open(ctx, b.Store, query, in.GetPageToken())
	if err != nil {
		return p, err
	}
	p.resume, part.After, _ = strings.Cut(content, " ")
	if content == "" && list.watchable {
		log, err := b.Store.Publish(ctx)
		if err != nil {
			return p, err
		}
		if p.resume = log.Head.Token(); list.start != nil {
			part.After = list.start(log.Head)
		}
	}
	var last string
	p.items, last, err = list.scan(access, part, min(int(cmp.Or(in.GetPageSize(), defaultPageSize)), maxPageSize))
	switch {
	case err != nil:
	case last != "":
		p.next, err = b.tokens.seal(ctx, b.Store, query, p.resume+" "+last)
	case len(p.items) == 0:
		err = checkParent(ctx, b, list.parent)
	}
	return p, err
}

// scan returns up to size visible rows that fit in maxPageBytes, and the key to go on from, or "" at the end.
func (l listing[T]) scan(access iam.Access, part store.Page, size int) (items []T, last string, err error) {
	// One more than asked for shows whether there is another page.
	part.Limit = size + 1
	// A caller with many scopes may well see most rows, so the first read goes without.
	scopes := part.Scopes
	if len(scopes) > fewScopes {
		part.Scopes = nil
	}
	hidden, bytes := 0, 0
	for reads := 0; reads < maxReads && hidden < maxHidden; reads++ {
		rows, more, err := l.fetch(part)
		if err != nil {
			return nil, "", err
		}
		for _, row := range rows {
			if !l.visible(access, row) {
				hidden++
			} else if bytes += l.size(row); len(items) == size || len(items) > 0 && bytes > maxPageBytes {
				// Not part.After, which may be a hidden row's key: the token's length would give that row away.
				return items, l.key(items[len(items)-1]), nil
			} else {
				items = append(items, row)
			}
			part.After = l.key(row)
		}
		if !more {
			return items, "", nil
		}
		part.Limit, part.Scopes = max(part.Limit, maxHidden/4), scopes
	}
	return items, part.After, nil
}

// checkParent returns NOT_FOUND if an empty list's parent does not exist, and the caller would be allowed to get it.
func checkParent(ctx context.Context, b *Backend, pattern resource.Name) error {
	parent := pattern.ValidPrefix()
	if parent == resource.Root || !iam.AccessFrom(ctx).Can(resource.Projects.Permission(resource.Get), iam.Target{Name: parent, Absent: true}) {
		return nil
	}
	_, err := b.Store.Labels(ctx, parent)
	return err
}
