/* A growing hash table of two-word keys. The first word is never zero. */
#ifndef LATHE_TABLE_H
#define LATHE_TABLE_H

#include "base.h"

typedef struct {
    uint64_t first, second, value;
} Entry;

typedef struct {
    Entry *entries;
    size_t capacity, used;
} Table;

enum { FIRST_TABLE_CAPACITY = 1024 };

HOT Entry *table_probe(const Table *table, uint64_t first, uint64_t second)
{
    size_t at = scramble(first + (second * 0xc2b2ae3d27d4eb4fU));
    for (;; at++) {
        Entry *entry = &table->entries[at & (table->capacity - 1)];
        if ((entry->first == first && entry->second == second) || entry->first == 0)
            return entry;
    }
}

COLD void table_grow(Table *table)
{
    Table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : FIRST_TABLE_CAPACITY;
    table->entries = reserve(table->capacity * sizeof(Entry));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].first)
            *table_probe(table, old.entries[i].first, old.entries[i].second) = old.entries[i];
    if (old.entries)
        munmap(old.entries, old.capacity * sizeof(Entry));
}

/* Returns the key's entry, adding it with the value 0 if it is new. */
HOT Entry *table_entry(Table *table, uint64_t first, uint64_t second)
{
    if (UNLIKELY(2 * table->used >= table->capacity))
        table_grow(table);
    Entry *entry = table_probe(table, first, second);
    if (UNLIKELY(entry->first == 0)) {
        *entry = (Entry){first, second, 0};
        table->used++;
    }
    return entry;
}

#endif
