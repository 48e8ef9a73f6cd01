/* The command from inside, where each allocation can fail and a run is quick enough to repeat. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cjson/cJSON.h>

#include "support/check.h"
#include "support/failing_allocator.h"
#include "tools/cli/dispatch.h"

#define LINE(...) ((char *[]){__VA_ARGS__, NULL})

static char folder[] = "axismap-test-XXXXXX";

/* What it prints would drown the tests' own output. */
static axm_status run(void *context, axm_error *error) {
    char **words = context;
    int count = 0;
    while (words[count] != NULL) {
        count++;
    }
    fflush(stdout);
    const int shown = dup(STDOUT_FILENO);
    const int hidden = open("printed", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_true(shown >= 0 && hidden >= 0 && dup2(hidden, STDOUT_FILENO) >= 0);
    int exit_status = 0;
    const axm_status status = axm_command_run(count, words, &exit_status, error);
    fflush(stdout);
    assert_true(dup2(shown, STDOUT_FILENO) >= 0 && close(shown) == 0 && close(hidden) == 0);
    return status;
}

static void write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_true(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int enter_folder(void **state) {
    (void)state;
    assert_true(mkdtemp(folder) != NULL && chdir(folder) == 0);
    write_text("x.bin", "abcdefghijklmnopqrstuvwxyz0123");
    write_text("rules", "# filters\n[s-u]*: HWC -> CHW4c\n");
    assert_ok(run(LINE("convert", "x.bin", "x.npy", "--dtype=u8", "--shape=2,5,3"), &error));
    assert_ok(run(LINE("convert", "x.npy", "x.safetensors"), &error));
    assert_ok(run(LINE("weights", "x.safetensors", "x.safetensors", "--rule=*: HWC->HWC"), &error));
    return 0;
}

/* A temporary file that a failure left behind would keep the folder from going. */
static void no_temporary_file_is_left(void **state) {
    (void)state;
    DIR *files = opendir(".");
    assert_non_null(files);
    for (const struct dirent *file; files != NULL && (file = readdir(files)) != NULL;) {
        assert_true(file->d_name[0] == '.' || unlink(file->d_name) == 0);
    }
    assert_true(files != NULL && closedir(files) == 0 && chdir("..") == 0);
    assert_int_equal(rmdir(folder), 0);
}

static void each_allocation_may_fail(void **state) {
    (void)state;
    char **const lines[] = {
        LINE("convert", "x.bin", "y.npy", "--dtype=u8", "--shape=2,5,3", "--from=HWC", "--to=CHW",
             "--cast=i8", "--mean=1,2,3", "--std=2", "--scale=1", "--zero-point=1", "--threads=3"),
        LINE("convert", "x.npy", "y.safetensors", "--from=HWC", "--to=CHW"),
        LINE("convert", "x.safetensors", "link.safetensors", "--to=CHW"),
        LINE("weights", "x.safetensors", "y.safetensors", "--rules=rules", "--threads=2"),
        LINE("weights", "x.safetensors", "y.safetensors", "--metadata=a=b", "--cast=f16",
             "--rule=t*: (TH)WC -> WHC afresh order C=1,2,0 cast f32 as *.{T=a,b}",
             "--rule=x: drop"),
        LINE("weights", "y.safetensors", "z.safetensors",
             "--rule=t*: (TH)WC -> WHC order C=1,2,0 as *.{T=a,b}"),
        LINE("info", "x.safetensors", "--json"),
        LINE("info", "x.npy"),
        LINE("convert", "x.npy", "y.arrow", "--from=NHW", "--to=NWH"),
        LINE("convert", "y.arrow", "y.arrows", "--to=NHW"),
        LINE("convert", "y.arrows", "y.npy"),
        LINE("info", "y.arrow", "--json"),
        LINE("explain", "HWC", "CHW4c", "--shape=2,5,3", "--mean=1,2,3"),
        LINE("convert", "x.npy", "y.bin", "--from=HWC", "--to=CHW4h4w"),
        LINE("diff", "x.npy", "x.bin", "--dtype=u8", "--from=HW-C", "--to=CHW"),
        LINE("detect", "x.npy", "x.bin", "--dtype=u8", "--from=HW-C", "--atol=9"),
        LINE("diff", "x.npy", "x.bin", "--dtype=u8", "--from=HW-C", "--json"),
        LINE("detect", "x.npy", "x.npy", "--from=HWC", "--json"),
        LINE("detect", "x.npy", "y.bin", "--dtype=u8", "--from=HWC", "--swap-bytes"),
    };
    assert_int_equal(symlink("y.safetensors", "link.safetensors"), 0);
    for (size_t i = 0; i < AXM_COUNT_OF(lines); i++) {
        fail_each_allocation(run, lines[i]);
    }
}

/* The first line makes the folder, and the second replaces its files. */
static void each_allocation_may_fail_for_shards(void **state) {
    (void)state;
    write_text("index.json", "{\"weight_map\": {\"tensor\": \"x.safetensors\"}}");
    fail_each_allocation(
        run, LINE("weights", "index.json", "shards", "--rule=*: HWC -> HW afresh as {C=r,g,b}"));
    fail_each_allocation(run, LINE("weights", "shards/index.json", "shards",
                                   "--rule={C=b,g,r}: HW -> CHW as planes"));
    assert_true(unlink("shards/index.json") == 0 && unlink("shards/x.safetensors") == 0);
    assert_int_equal(rmdir("shards"), 0);
}

static void check_truncations(const char *path, char **line) {
    struct stat facts;
    assert_ok(run(line, &error));
    assert_int_equal(stat(path, &facts), 0);
    for (off_t size = facts.st_size - 1; size >= 0; size--) {
        assert_int_equal(truncate(path, size), 0);
        assert_fails(run(line, &error), path);
    }
}

static void every_truncation_is_an_error(void **state) {
    (void)state;
    assert_ok(run(LINE("convert", "x.npy", "x.arrow"), &error));
    check_truncations("x.npy", LINE("convert", "x.npy", "y.bin"));
    check_truncations("x.arrow", LINE("convert", "x.arrow", "y.bin"));
    check_truncations("x.safetensors", LINE("info", "x.safetensors"));
    check_truncations("x.bin", LINE("convert", "x.bin", "y.bin", "--dtype=u8", "--shape=30"));
}

int main(void) {
    cJSON_InitHooks(&(cJSON_Hooks){malloc, free});
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(each_allocation_may_fail_for_shards),
        cmocka_unit_test(every_truncation_is_an_error),
        cmocka_unit_test(no_temporary_file_is_left),
    };
    return cmocka_run_group_tests(tests, enter_folder, NULL);
}
