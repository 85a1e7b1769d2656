/* What the readers of the three formats share. Others use binary.h. */
#pragma once

#include "inspect/binary.h"

/* A file, or a slice of one. After the first fault every read gives 0 or "", so that a reader
 * needs no check after each field. */
struct image {
    struct arena *arena;
    struct binary_copy *copy;
    uint64_t start, size;
    bool big_endian;
    const char *fault; /* or NULL */
    /* The part of the file where numbers were read last. A table of symbols has many. */
    struct extent window;
    unsigned char window_bytes[2048];
};

/* Notes the fault unless the condition holds. Returns whether the image is still sound. */
bool image_demand(struct image *image, bool condition, const char *fault);

/* Demands that the image has these bytes. */
bool image_holds(struct image *image, uint64_t offset, uint64_t size);

/* An unsigned number of 1 to 8 bytes. */
uint64_t image_number(struct image *image, uint64_t offset, size_t width);

/* A NUL-terminated name that ends before `end`. */
char *image_name(struct image *image, uint64_t offset, uint64_t end);

/* Its first bytes, unchecked. `name` must be all zeros, and longer than `size`. */
bool image_name_start(struct image *image, uint64_t offset, uint64_t end, char *name, size_t size);

/* Adds the name there to the imports. C++ names can be very long, so it may be cut short. */
void image_add_import(struct image *image, struct binary *binary, uint64_t offset, uint64_t end);
/* The same for the exports, if it is a name of torch's. */
void image_add_export(struct image *image, struct binary *binary, uint64_t offset, uint64_t end);

void image_add_dependency(struct image *image, struct binary *binary, struct needed_library need);

/* Where a part of the file is loaded. */
struct mapping {
    uint64_t address, size, offset;
};

struct mappings {
    struct mapping items[96];
    size_t count;
};

void image_add_mapping(struct image *image, struct mappings *mappings, struct mapping mapping);

/* The offset of what is loaded at an address. */
uint64_t image_locate(struct image *image, const struct mappings *mappings, uint64_t address);

/* A format's number for an architecture. A table of them ends with ARCH_OTHER. */
struct arch_number {
    uint64_t number;
    enum arch arch;
};

enum arch image_arch(const struct arch_number *table, uint64_t number);

void elf_read(struct image *image, struct binary *binary);
void macho_read(struct image *image, struct binary *binary);
void macho_read_universal(struct image *image, struct binary *binary);
void pe_read(struct image *image, struct binary *binary);
