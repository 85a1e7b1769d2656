/* A message is \1 and its kind, then for each argument \2, its size, a colon and its bytes. An
 * argument without a size takes the rest. The catalog stores this form. */
#include "base/message.h"

#include <pthread.h>
#include <stdio.h>

#include "base/embedded.h"

enum { MAX_DEPTH = 8 };

static json_t *books; /* by file name */

static void load_books(void)
{
    books = json_object();
    for (const struct embedded *file = NULL; (file = embedded_next("www/strings/", file));) {
        json_t *strings = json_loads(file->text, 0, NULL);
        json_object_set(books, text_base_name(file->path), json_object_get(strings, "messages"));
        json_decref(strings);
    }
}

const char *message_make(struct arena *arena, const char *kind, struct strings arguments)
{
    struct buffer out = {.arena = arena};

    buffer_add_char(&out, '\1');
    buffer_add(&out, kind);
    EACH_STRING(argument, arguments)
        if (argument)
            buffer_format(&out, "\2%zu:%s", strlen(argument), argument);
    return buffer_text(&out);
}

const char *message_print(char text[static 256], const char *format, ...)
{
    PASS_FORMAT(format, vsnprintf, text, 256);
    return text;
}

void message_fail(struct error *err, enum error_kind error, const char *kind,
                  struct strings arguments)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *message = message_make(&scratch, kind, arguments);

    error_set(err, error, "%s", message_words(&scratch, NULL, message));
    snprintf(err->said, sizeof err->said, "%s", message);
}

bool message_is(const char *message, const char *kind)
{
    const char *rest = *message == '\1' ? text_after(message + 1, kind) : NULL;

    return rest && (!*rest || *rest == '\2');
}

const char *message_kind(struct arena *arena, const char *message)
{
    return *message == '\1' ? text_slice(arena, message + 1, strcspn(message + 1, "\2")) : NULL;
}

static struct strings arguments_of(struct arena *arena, const char *message)
{
    struct strings arguments = {0};

    for (const char *at = strchrnul(message, '\2'); *at == '\2';) {
        size_t digits = strspn(++at, DIGITS), size = digits ? strtoul(at, NULL, 10) : SIZE_MAX;
        at += digits + (at[digits] == ':');
        size = strnlen(at, size);
        PUSH(arena, arguments, text_slice(arena, at, size));
        at += size;
    }
    return arguments;
}

static void add_words(struct buffer *out, const json_t *book, const char *message, int depth)
{
    const char *kind = message_kind(out->arena, message);
    const char *words = kind && depth < MAX_DEPTH ? json_text_at(book, kind) : NULL;

    if (!words) {
        buffer_add(out, kind ? kind : message);
        return;
    }
    struct strings arguments = arguments_of(out->arena, message);
    if (text_starts(kind, "join.")) {
        EACH(argument, arguments) {
            buffer_add(out, argument > arguments.items ? words : "");
            add_words(out, book, *argument, depth + 1);
        }
        return;
    }
    for (const char *slot; (slot = strchr(words, '{')); words = strchr(slot, '}') + 1) {
        size_t index = strtoul(slot + 1, NULL, 10) - 1;
        buffer_add_bytes(out, words, (size_t)(slot - words));
        if (index < arguments.count && slot[1] == '+')
            add_words(out, book, arguments.items[index], depth + 1);
        else if (index < arguments.count)
            buffer_add(out, arguments.items[index]);
    }
    buffer_add(out, words);
}

const char *message_words(struct arena *arena, const char *language, const char *message)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct buffer out = {.arena = arena};

    if (!message || *message != '\1')
        return message;
    pthread_once(&once, load_books);
    add_words(&out, json_object_get(books, PRINTED("%s.json", language ? language : "en")), message,
              0);
    return buffer_text(&out);
}

json_t *message_json(const char *language, const char *message)
{
    AUTO_ARENA struct arena scratch = {0};

    return json_text(message_words(&scratch, language, message));
}

json_t *messages_json(const char *language, struct strings messages)
{
    json_t *worded = json_array();

    EACH_STRING(message, messages)
        json_array_append_new(worded, message_json(language, message));
    return worded;
}
