// Command findpg prints the folder of the PostgreSQL programs that fleetgate
// would use, and fails if there are none.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/fleetgate/fleetgate/internal/localpg"
)

func main() {
	log.SetFlags(0)
	programs, err := localpg.Find(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(programs.Dir)
}
