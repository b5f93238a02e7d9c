/* An input is a saved layout, or else the packed catalog of the cache and the built-in layouts. */
#include "fuzz.h"
#include "layout/compare.h"
#include "layout/packed.h"
#include "layout/saved.h"
#include "layout/table.h"

#include <string.h>

static void require_equal(const struct catalog *catalog, const struct catalog *copy)
{
    for (size_t index = 0; index < catalog_entry_count(catalog); index++) {
        const struct catalog_entry *entry = catalog_entry_at(catalog, index);
        require(struct_equals(entry->declaration, catalog_find(copy, entry->name)));
    }
}

static void compare_neighbours(const struct catalog *catalog)
{
    const struct c_struct *previous = NULL;
    for (size_t index = 0; index < catalog_entry_count(catalog); index++) {
        const struct c_struct *declaration = catalog_entry_at(catalog, index)->declaration;
        CLEANUP(comparison_free) struct comparison comparison = {.strictness = index % 3};
        if (!declaration)
            continue;
        (void)!compare_structs(&comparison, previous, declaration);
        struct_is_object(declaration);
        previous = declaration;
    }
}

static void use(const struct catalog *catalog)
{
    SCOPED_TEXT(packed);
    require(catalog_pack(catalog, &packed));
    CLEANUP(catalog_release) struct catalog *copy = catalog_unpack(packed.bytes, packed.length);
    require(copy);
    require_equal(catalog, copy);
    compare_neighbours(catalog);
    (void)!table_resolve(&(struct layout){0}, catalog, "the input");
}

static void fuzz_saved(const char *bytes, size_t size)
{
    CLEANUP(saved_layout_free) struct saved_layout saved = {0};
    CLEANUP(saved_layout_free) struct saved_layout copy = {0};
    SCOPED_TEXT(text);
    if (!saved_layout_parse(&saved, bytes, size, "the input"))
        return;
    use(saved.structs);
    require(saved_layout_format(&saved, &text));
    require(saved_layout_parse(&copy, text.bytes, text.length, "its copy"));
    require_equal(saved.structs, copy.structs);
}

void fuzz(const uint8_t *bytes, size_t size)
{
    fuzz_saved((const char *)bytes, size);
    CLEANUP(catalog_release) struct catalog *catalog = catalog_unpack(bytes, size);
    if (catalog)
        use(catalog);
}
