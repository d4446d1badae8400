/* SPDX-License-Identifier: GPL-2.0 */
/* The blocks of a capture file, and their fields. lbrsnap-capture(5) describes both. */
#ifndef LBRSNAP_STREAM_H
#define LBRSNAP_STREAM_H

#include "util.h"

/* stream.c: @data holds one block, of which a reader has taken the first @at bytes. */
struct stream {
	FILE *file;
	__u64 block_start, offset;
	__u32 checksum;
	__u32 type;
	__u8 *data;
	size_t size, room, at;
	bool is_read, is_bad;
};

enum stream_result { STREAM_BLOCK, STREAM_CUT, STREAM_DAMAGED };

bool stream_has_magic(int fd);
void stream_write_header(struct stream *stream);
void stream_write_block(struct stream *stream, __u32 type);
int stream_read_header(struct stream *stream, const char *name);
enum stream_result stream_read_block(struct stream *stream);

/*
 * These functions write the value that they are given and return it, or else return the one
 * that they read. So one description of a block serves for both. A field that is missing or
 * out of range reads as 0 or "", and sets @is_bad.
 */
__u64 field_number(struct stream *stream, __u64 value, __u64 max);
void field_bytes(struct stream *stream, void *bytes, size_t size);
void field_chars(struct stream *stream, char *buffer, size_t size);
char *field_text(struct stream *stream, const char *text);

#endif
