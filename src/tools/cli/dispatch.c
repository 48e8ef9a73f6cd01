#include "tools/cli/dispatch.h"

#include <string.h>

#include "layout/ambiguity.h"
#include "support/arithmetic.h"
#include "tools/cli/commands/command.h"
#include "tools/cli/printing/print.h"

static const axm_command *const commands[] = {
    &axm_convert_command, &axm_info_command,   &axm_explain_command, &axm_index_command,
    &axm_emit_command,    &axm_access_command, &axm_presets_command, &axm_weights_command,
    &axm_diff_command,    &axm_detect_command,
};

static void print_overview(void) {
    printf("usage: axismap COMMAND ...\n\n"
           "Converts and compares tensors in npy, safetensors, Arrow and raw files, and\n"
           "writes index code for their layouts.\n\n"
           "commands:\n");
    for (size_t i = 0; i < AXM_COUNT_OF(commands); i++) {
        printf("  %-9s%s\n", commands[i]->name, commands[i]->summary);
    }
    printf("\nA layout lists a row-major tensor's dimensions, outermost first:\n"
           "  NHWC        a letter is an axis\n"
           "  NCHW16c     C in blocks of 16, the last one padded\n"
           "  O(CHW)      three axes in one dimension\n"
           "  1HW(CM)     a dimension of size one\n"
           "  NHW-C       C runs backwards\n"
           "  H(WC%%64)    rows padded to a multiple of 64 elements\n"
           "  torch:conv  a preset\n\n"
           "examples:\n"
           "  axismap convert photo.npy planes.npy --from HWC --to CHW\n"
           "  axismap info model.safetensors\n"
           "  axismap explain NCHW NCHW8c --shape 1,20,4,4\n\n"
           "See also \"axismap COMMAND --help\", \"man axismap\" and \"axismap --version\".\n"
           "Exit status: 0 for success, 1 if diff or detect finds no match, 2 for an error.\n");
}

static void print_help(const axm_command *command) {
    printf("usage: axismap %s%s%s\n\n%s\noptions:\n", command->name, command->usage[0] ? " " : "",
           command->usage, command->details);
    axm_options_print_help(command->options);
    printf("\nexamples:\n%s", command->examples);
}

static bool is_help(const char *word) {
    return strcmp(word, "-h") == 0 || strcmp(word, "--help") == 0;
}

static bool asks_for_help(int word_count, char *const *words) {
    for (int i = 0; i < word_count && strcmp(words[i], "--") != 0; i++) {
        if (is_help(words[i])) {
            return true;
        }
    }
    return false;
}

static axm_status find_command(const char *name, const axm_command **command, axm_error *error) {
    char names[128];
    axm_text text = {names, sizeof names, 0};
    for (size_t i = 0; i < AXM_COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i]->name) == 0) {
            *command = commands[i];
            return AXM_OK;
        }
        axm_text_append(&text, "%s, ", commands[i]->name);
    }
    if (name[0] == '\0') {
        return AXM_FAIL(error, AXM_INVALID, "give a command: %sor --help", names);
    }
    return AXM_FAIL(error, AXM_INVALID, "\"%.100s\" is not a command; use %sor --help", name,
                    names);
}

static axm_status check_usage(const axm_command *command, const axm_options *options,
                              axm_error *error) {
    const uint64_t missing = command->required & ~options->given;
    if (options->operand_count > command->max_operands) {
        axm_error_set(error, "\"%.160s\" is an argument too many",
                      options->operands[command->max_operands]);
    } else if (options->operand_count < command->min_operands) {
        axm_error_set(error, "an argument is missing");
    } else if (missing != 0) {
        axm_error_set(error, "--%s is missing", axm_option_name(missing));
    } else {
        return AXM_OK;
    }
    const axm_error cause = *error;
    return AXM_FAIL(error, AXM_INVALID, "%s; usage: axismap %s %s", cause.message, command->name,
                    command->usage);
}

/* Puts `insertion` after `lead`, if that follows `sign` in the message and no option follows it. */
static void insert_option(axm_error *error, const char *sign, const char *lead,
                          const char *insertion) {
    const axm_error cause = *error;
    const char *found = strstr(cause.message, sign);
    found = found != NULL ? strstr(found, lead) : NULL;
    if (found != NULL && found[strlen(lead)] != '-') {
        found += strlen(lead);
        axm_error_set(error, "%.*s%s%s", (int)(found - cause.message), cause.message, insertion,
                      found);
    }
}

/* The library's remedies name its own parameters, which here are options. */
static void adapt_remedy(const axm_options *options, axm_status status, axm_error *error) {
    /* A rule holds its own extents, just as the library spells them. */
    if (options->rule_count == 0) {
        insert_option(error, "\" merges ", ", as in ", "--axis ");
        insert_option(error, "reversing ", ", as in ", "--axis ");
    }
    insert_option(error, "the zero points differ", "give the pad", " with --pad");
    insert_option(error, "a scale may dequantise", "give the cast", " with --cast");
    insert_option(error, " has blocks of ", "give the element type", " with --dtype");
    insert_option(error, " runs along ", "name one with ", "--");
    insert_option(error, "to dequantise", "cast to a floating type", ", as with --cast f32");
    if (status == AXM_NO_MEMORY && strchr(error->message, ';') == NULL) {
        axm_add_remedy(status,
                       options->threads != 1
                           ? "free some, or lower --threads, as each takes its share"
                           : "free some, or work on less at a time",
                       error);
    }
}

static axm_status run_command(const axm_command *command, int word_count, char *const *words,
                              int *exit_status, axm_error *error) {
    axm_options options;
    axm_status status =
        axm_options_parse(&options, command->name, command->options, word_count, words, error);
    if (status == AXM_OK) {
        status = check_usage(command, &options, error);
    }
    if (status == AXM_OK) {
        status = axm_check_hyphens(options.from, options.to, error);
    }
    if (status == AXM_OK) {
        status = command->run(&options, exit_status, error);
    }
    if (status != AXM_OK) {
        adapt_remedy(&options, status, error);
    }
    axm_options_release(&options);
    return status;
}

axm_status axm_command_run(int word_count, char *const *words, int *exit_status, axm_error *error) {
    const char *first = word_count > 0 ? words[0] : "";
    const bool is_help_word = strcmp(first, "help") == 0;
    const axm_command *command = NULL;
    *exit_status = AXM_EXIT_SUCCESS;
    if (strcmp(first, "--version") == 0) {
        printf("axismap %s\n", axm_version());
    } else if (is_help(first) || (is_help_word && word_count == 1)) {
        print_overview();
    } else {
        AXM_TRY(find_command(is_help_word ? words[1] : first, &command, error));
        if (is_help_word || asks_for_help(word_count, words)) {
            print_help(command);
        } else {
            AXM_TRY(run_command(command, word_count - 1, words + 1, exit_status, error));
        }
    }
    return axm_print_flush(error);
}
