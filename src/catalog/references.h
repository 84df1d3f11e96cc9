#pragma once

#include "catalog/row.h"

// The names by which one row of a site's catalog refers to another. A row whose name refers to nothing would never
// apply, and the verdict would be a false `ok`. Each function takes a `name` that stands under `key`, and fails the row
// with the nearest known name. For built-in rows, which a unit test checks, they do nothing.
namespace gpuvet {

/// These accept the spellings of the command line, such as "torch" and "cuDNN", and return the id.
std::string framework_id(const Row& row, std::string_view key, const std::string& name);
std::string component_id(const Row& row, std::string_view key, const std::string& name);
/// For a key of a known issue's `when`, and for the placeholders of its texts, which stand for those keys.
std::string version_subject(const Row& row, std::string_view key, const std::string& name);
std::string with_subject_ids(const Row& row, std::string_view key, std::string text);

void require_library_file(const Row& row, std::string_view key, const std::string& name);
void require_gpu(const Row& row, std::string_view key, const std::string& name);
void require_operation(const Row& row, std::string_view key, const std::string& pattern);
void require_rule(const Row& row, std::string_view key, const std::string& name);
/// Of the placeholders in a file's name or path, `own` are those besides the ones for a CUDA version.
void require_placeholders(const Row& row, std::string_view key, const std::string& text, const Strings& own);
void require_one_of(const Row& row, std::string_view key, const std::string& name, const char* kind,
                    const Strings& known);

}  // namespace gpuvet
