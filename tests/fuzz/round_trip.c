#include "round_trip.h"

#include <stdlib.h>
#include <string.h>

#include "tools/checkpoint/record.h"
#include "tools/formats/reader.h"
#include "tools/formats/transfer.h"
#include "tools/formats/writer.h"

static void require(bool condition) {
    if (!condition) {
        abort();
    }
}

static bool open_bytes(axm_reader *reader, const axm_format *format, const void *bytes,
                       size_t size) {
    *reader = (axm_reader){.format = format,
                           .raw_dtype = AXM_BF16,
                           .input = {fmemopen((void *)bytes, size, "rb"), (int64_t)size}};
    axm_error error;
    const axm_format *shown = NULL;
    return reader->input.file != NULL &&
           axm_format_by_content(&reader->input, &shown, &error) == AXM_OK &&
           strcmp(shown->name, format->name) == 0 && format->open(reader, &error) == AXM_OK;
}

static axm_tensor read_whole(axm_reader *reader, const axm_entry *entry) {
    axm_tensor tensor;
    require(axm_reader_read(reader, entry, 0, axm_row_count(&entry->shape), &tensor, NULL) ==
            AXM_OK);
    require(axm_tensor_check(&tensor, NULL) == AXM_OK);
    return tensor;
}

static void check_written(axm_reader *reader, const axm_entry *entry, const char *bytes,
                          size_t size) {
    axm_reader again;
    require(open_bytes(&again, reader->format, bytes, size));
    require(again.entry_count == reader->entry_count);
    const axm_entry *twin = again.entries;
    while (strcmp(twin->name, entry->name) != 0) {
        twin++;
    }
    const axm_tensor before = read_whole(reader, entry);
    const axm_tensor after = read_whole(&again, twin);
    require(axm_tensor_equal(&before, &after));
    axm_reader_close(&again);
}

static void write_again(axm_reader *reader, const axm_entry *entry) {
    axm_record record;
    if (entry->layout != NULL) {
        axm_record_read(&record, entry, NULL);
    }
    require(axm_record_anonymous(&record, &entry->shape, NULL) == AXM_OK);

    axm_transfer transfer;
    axm_target target = {.name = "tensor", .record = "A"};
    axm_transfer_open(&transfer, reader, reader->format, &(axm_transfer_settings){0});
    /* An empty tensor's other extents may be too large for strides. */
    if (axm_transfer_start(&transfer, entry, &record.layout, &record.layout, &record.extents,
                           &target, NULL) == AXM_OK &&
        reader->format->accepts(&target, NULL) == AXM_OK) {
        char *bytes = NULL;
        size_t size = 0;
        axm_output output = {.file = open_memstream(&bytes, &size)};
        const axm_job job = {reader, &target, axm_transfer_read, NULL, &transfer};
        require(axm_write(reader->format, &job, &output, NULL) == AXM_OK);
        axm_output_close(&output);
        check_written(reader, entry, bytes, size);
        free(bytes);
    }
    axm_transfer_close(&transfer);
}

void check_round_trip(const axm_format *format, const uint8_t *data, size_t size) {
    axm_reader reader;
    if (open_bytes(&reader, format, data, size) && reader.entry_count > 0) {
        const axm_entry *entry = &reader.entries[size % reader.entry_count];
        if (entry->dtype != AXM_NO_DTYPE) {
            write_again(&reader, entry);
        }
    }
    axm_reader_close(&reader);
}
