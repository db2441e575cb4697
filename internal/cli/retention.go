package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	day              = 24 * time.Hour
	maxRetentionDays = 36_500
)

// retention is a flag's duration that may also be given in days.
type retention time.Duration

func (r *retention) Set(text string) error {
	duration, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16) // so few that they cannot overflow
		duration = time.Duration(days) * day
	}
	if err != nil || duration <= 0 || duration > maxRetentionDays*day {
		return errors.New("must be whole days or a duration, such as 90d or 36h, above 0 and up to 100 years")
	}
	*r = retention(duration)
	return nil
}

func (r *retention) String() string {
	duration := time.Duration(*r)
	if duration%day == 0 {
		return fmt.Sprintf("%dd", duration/day)
	}
	return duration.String()
}

func (*retention) Type() string { return "duration" }
