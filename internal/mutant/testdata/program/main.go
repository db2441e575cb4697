// Command program prints whether it runs without the fence.
package main

import (
	"fmt"

	"github.com/fleetgate/fleetgate/internal/mutant"
)

func main() { fmt.Println(mutant.Is(mutant.NoFence)) }
