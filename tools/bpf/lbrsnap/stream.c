// SPDX-License-Identifier: GPL-2.0
/* Write and read the blocks of a capture file. The tool runs only on little-endian machines. */
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <zlib.h>

#include "stream.h"

#define MAGIC		"lbrsnap capture\n"
#define MAGIC_SIZE	(sizeof(MAGIC) - 1)
#define VERSION		1
#define MAX_BLOCK_SIZE	(8 << 20)

struct file_header {
	char magic[MAGIC_SIZE];
	__u32 version;
};

/* The header has a checksum of its own, or a damaged size would look like a cut file. */
struct block_header {
	__u32 type, size, data_checksum, checksum;
};

static __u32 sum_header(const struct stream *stream, const struct block_header *header)
{
	return crc32(stream->checksum, (const void *)header,
		     offsetof(struct block_header, checksum));
}

static void make_room(struct stream *stream, size_t size)
{
	if (stream->data && size <= stream->room)
		return;

	stream->room = 2 * size + 1;
	stream->data = checked(realloc(stream->data, stream->room));
}

bool stream_has_magic(int fd)
{
	char magic[MAGIC_SIZE];

	return pread(fd, magic, MAGIC_SIZE, 0) == MAGIC_SIZE && !memcmp(magic, MAGIC, MAGIC_SIZE);
}

/* A failed write shows in ferror(). */
void stream_write_header(struct stream *stream)
{
	struct file_header header = { .version = VERSION };

	memcpy(header.magic, MAGIC, MAGIC_SIZE);
	fwrite(&header, sizeof(header), 1, stream->file);
	make_room(stream, 0);
}

/* Write the fields that have been given since the last block. */
void stream_write_block(struct stream *stream, __u32 type)
{
	struct block_header header = {
		type, stream->size, crc32(0, stream->data, stream->size), 0
	};

	header.checksum = sum_header(stream, &header);
	stream->checksum = header.checksum;
	fwrite(&header, sizeof(header), 1, stream->file);
	fwrite(stream->data, 1, stream->size, stream->file);
	stream->size = 0;
}

static bool read_fully(struct stream *stream, void *buffer, size_t size)
{
	size_t got = fread(buffer, 1, size, stream->file);

	stream->offset += got;
	return got == size;
}

/* Return 0, or -1 after a complaint. */
int stream_read_header(struct stream *stream, const char *name)
{
	struct file_header header = {};
	bool is_whole = read_fully(stream, &header, sizeof(header));
	size_t nr_compared = stream->offset < MAGIC_SIZE ? stream->offset : MAGIC_SIZE;

	stream->is_read = true;
	if (ferror(stream->file))
		complain("cannot read %s: %s", name, strerror(errno));
	else if (!memcmp(header.magic, "lbrsnap capture\r", MAGIC_SIZE))
		complain("%s is damaged, as it was copied as text. Copy it again as binary.", name);
	else if (memcmp(header.magic, MAGIC, nr_compared))
		complain("%s is not a capture. Make one with --output, or decompress it.", name);
	else if (!is_whole)
		complain("%s was cut short before its first block, and holds nothing", name);
	else if (header.version != VERSION)
		complain("%s has version %u of the format, and this lbrsnap reads only %u. %s",
			 name, header.version, VERSION, "Use a later lbrsnap.");
	else
		return 0;

	return -1;
}

enum stream_result stream_read_block(struct stream *stream)
{
	struct block_header header;

	stream->block_start = stream->offset;
	if (!read_fully(stream, &header, sizeof(header)))
		return STREAM_CUT;
	if (header.checksum != sum_header(stream, &header) || header.size > MAX_BLOCK_SIZE)
		return STREAM_DAMAGED;

	make_room(stream, header.size);
	if (!read_fully(stream, stream->data, header.size))
		return STREAM_CUT;
	if (header.data_checksum != crc32(0, stream->data, header.size))
		return STREAM_DAMAGED;

	stream->checksum = header.checksum;
	stream->type = header.type;
	stream->size = header.size;
	stream->at = 0;
	return STREAM_BLOCK;
}

void field_bytes(struct stream *stream, void *bytes, size_t size)
{
	if (!stream->is_read) {
		make_room(stream, stream->size + size);
		memcpy(stream->data + stream->size, bytes, size);
		stream->size += size;
	} else if (size <= stream->size - stream->at) {
		memcpy(bytes, stream->data + stream->at, size);
		stream->at += size;
	} else {
		memset(bytes, 0, size);
		stream->is_bad = true;
	}
}

/* The sign goes into the lowest bit, so that kernel addresses are short too. */
__u64 field_number(struct stream *stream, __u64 value, __u64 max)
{
	__u64 rest = value << 1 ^ (__s64)value >> 63, folded = 0;
	__u8 byte = 0x80;

	for (int shift = 0; byte & 0x80 && shift < 64; shift += 7, rest >>= 7) {
		byte = (rest & 0x7f) | (rest > 0x7f) << 7;
		field_bytes(stream, &byte, 1);
		folded |= (__u64)(byte & 0x7f) << shift;
	}

	value = folded >> 1 ^ -(folded & 1);
	if (!stream->is_read || (value <= max && !(byte & 0x80)))
		return value;

	stream->is_bad = true;
	return 0;
}

/* This is a text in a @buffer that has @size bytes, with room for its NUL. */
void field_chars(struct stream *stream, char *buffer, size_t size)
{
	size_t length = stream->is_read ? 0 : strnlen(buffer, size - 1);

	length = field_number(stream, length, size - 1);
	field_bytes(stream, buffer, length);
	buffer[length] = '\0';
}

/* A @text of NULL is written as "". The text that was read stays valid. */
char *field_text(struct stream *stream, const char *text)
{
	size_t length = field_number(stream, stream->is_read ? 0 : strlen(text ?: ""),
				     stream->size - stream->at);
	char *copy, *lasting;

	if (!stream->is_read) {
		field_bytes(stream, (char *)text ?: "", length);
		return (char *)text;
	}

	copy = checked(calloc(length + 1, 1));
	field_bytes(stream, copy, length);
	lasting = intern(copy);
	free(copy);
	return lasting;
}
