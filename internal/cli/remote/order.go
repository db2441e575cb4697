package remote

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// listOrder is the value of --order-by. A list command reads every page, so it sorts them itself. That
// also serves the types whose lists have no order_by, and those that it reads from the root and from projects.
type listOrder struct {
	field      string
	descending bool
}

func addOrderFlag(cmd *cobra.Command, order *listOrder) {
	cmd.Flags().Var(order, "order-by", "the `field` to sort by: name or create_time, optionally followed by desc")
	choices := cobra.FixedCompletions([]string{"name", "create_time"}, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("order-by", choices) // The flag exists.
}

func (*listOrder) Type() string     { return "string" }
func (o *listOrder) String() string { return o.field }

func (o *listOrder) Set(text string) error {
	field, direction, _ := strings.Cut(strings.ToLower(strings.Join(strings.Fields(text), " ")), " ")
	o.field, o.descending = strings.ReplaceAll(field, "_", ""), direction == "desc"
	if !slices.Contains([]string{"name", "createtime"}, o.field) || !slices.Contains([]string{"", "asc", "desc"}, direction) {
		return errors.New(`must be name or create_time, optionally followed by desc, as in "create_time desc"`)
	}
	return nil
}

// sort leaves the server's order if the flag was not given.
func (o *listOrder) sort(resources []proto.Message) {
	if o.field == "" {
		return
	}
	type created interface{ GetCreateTime() *timestamppb.Timestamp }
	slices.SortFunc(resources, func(a, b proto.Message) int {
		byName := cmp.Compare(nameOf(a), nameOf(b))
		if o.field == "name" {
			return byName
		}
		return cmp.Or(a.(created).GetCreateTime().AsTime().Compare(b.(created).GetCreateTime().AsTime()), byName)
	})
	if o.descending {
		slices.Reverse(resources)
	}
}
