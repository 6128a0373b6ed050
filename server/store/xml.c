#include "store/xml.h"

#include <expat.h>
#include <string.h>

struct reading {
    struct xml *xml;
    struct buf text;
    bool is_leaf; /* no element has ended since the last began */
};

static void begin_element(void *argument, const char *name, const char **attributes)
{
    struct reading *reading = argument;

    (void)name, (void)attributes;
    reading->text = (struct buf){.arena = reading->text.arena};
    reading->is_leaf = true;
}

static void add_text(void *argument, const char *text, int size)
{
    struct reading *reading = argument;

    if (reading->is_leaf)
        buf_add(&reading->text, (struct bytes){(const uint8_t *)text, (size_t)size});
}

static void end_element(void *argument, const char *name)
{
    struct reading *reading = argument;
    struct arena *arena = reading->text.arena;

    if (reading->is_leaf)
        *ARENA_PUSH(arena, reading->xml->leaves, reading->xml->count) =
            (struct xml_leaf){arena_strdup(arena, name), buf_string(&reading->text)};
    reading->is_leaf = false;
}

bool xml_parse(struct arena *arena, struct bytes document, struct xml *xml)
{
    XML_Parser parser = or_abort(XML_ParserCreate(NULL));
    struct reading reading = {xml, {.arena = arena}};

    *xml = (struct xml){0};
    XML_SetUserData(parser, &reading);
    XML_SetElementHandler(parser, begin_element, end_element);
    XML_SetCharacterDataHandler(parser, add_text);

    bool is_whole =
        XML_Parse(parser, (const char *)document.data, (int)document.size, true) == XML_STATUS_OK;
    XML_ParserFree(parser);
    xml->count = is_whole ? xml->count : 0;
    return is_whole;
}

const char *xml_next(struct xml xml, const char *name, size_t *index)
{
    while (*index < xml.count)
        if (strcmp(xml.leaves[(*index)++].name, name) == 0)
            return xml.leaves[*index - 1].text;
    return NULL;
}

const char *xml_find(struct xml xml, const char *name)
{
    const char *text = xml_next(xml, name, &(size_t){0});

    return text ? text : "";
}

const char *xml_escape(struct arena *arena, const char *text)
{
    struct buf escaped = {.arena = arena};

    for (; *text; text++)
        buf_printf(&escaped, strchr("&<>\r", *text) ? "&#%d;" : "%c", *text);
    return buf_string(&escaped);
}
