package iam

import "sync"

// cache is a map that starts afresh when it is full. What it holds is cheap to
// make again, so that is all the eviction it needs.
type cache[V any] struct {
	limit int

	mu      sync.RWMutex
	entries map[string]V
}

func newCache[V any](limit int) *cache[V] { return &cache[V]{limit: limit, entries: map[string]V{}} }

func (c *cache[V]) get(key string) (V, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	value, ok := c.entries[key]
	return value, ok
}

func (c *cache[V]) put(key string, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.entries) >= c.limit {
		clear(c.entries)
	}
	c.entries[key] = value
}
