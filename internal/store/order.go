package store

import (
	"strconv"
	"strings"
	"time"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Order is the order of a list of clusters or pools. The zero value is by name.
type Order struct{ ByCreateTime, Descending bool }

// ParseOrder reads an order_by.
func ParseOrder(text string) (order Order, err error) {
	field, direction, _ := strings.Cut(strings.Join(strings.Fields(strings.ToLower(text)), " "), " ")
	order = Order{ByCreateTime: field == "create_time" || field == "createtime", Descending: direction == "desc"}
	if field != "" && field != "name" && !order.ByCreateTime || direction != "" && direction != "asc" && !order.Descending {
		return order, problem.Invalid("order_by", `%s must be "name" or "create_time", optionally followed by " desc"`, problem.Quote(text))
	}
	return order, nil
}

// Key returns what Page.After must be to go on after a resource.
func (o Order) Key(r EncodedResource) string {
	if o.ByCreateTime {
		return strconv.FormatInt(r.CreateTime.UnixMicro(), 10) + " " + string(r.Name)
	}
	return string(r.Name)
}

// sql returns the terms of an ORDER BY. The name breaks ties, so that a key is one place in the list.
func (o Order) sql() string {
	direction := ""
	if o.Descending {
		direction = " DESC"
	}
	if o.ByCreateTime {
		return "create_time" + direction + ", name" + direction
	}
	return "name" + direction
}

// onPage keeps the objects of a type that are in a page's parent and, if the page is ordered by name, after its key.
func (q *query) onPage(t *resource.Type, page Page) {
	q.where("type = %s", t.Segment)
	var after resource.Name
	switch {
	case page.Order.ByCreateTime || page.After == "":
	case page.Order.Descending:
		q.where("name < %s", page.After)
	default:
		after = resource.Name(page.After)
	}
	q.under("name", t.Name(page.Parent, ""), after)
}

// afterCreateTime keeps the objects that come after the key of a page that is ordered by create time.
func (q *query) afterCreateTime(page Page) error {
	if !page.Order.ByCreateTime {
		return nil
	}
	// Only a query with this condition can use resources_by_age.
	q.conditions = append(q.conditions, `create_time > '-infinity'`)
	if page.After == "" {
		return nil
	}
	digits, name, _ := strings.Cut(page.After, " ")
	micros, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return errForeignToken()
	}
	comparator := " > "
	if page.Order.Descending {
		comparator = " < "
	}
	q.conditions = append(q.conditions, "(create_time, name)"+comparator+"("+q.bind(time.UnixMicro(micros))+", "+q.bind(name)+")")
	return nil
}
