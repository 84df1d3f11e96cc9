# Writes OUTPUT, a source file that holds every file below DATA.
file(GLOB_RECURSE names RELATIVE "${DATA}" "${DATA}/*.toml" "${DATA}/*.py" "${DATA}/*.css")
list(SORT names)
set(entries "")
foreach(name IN LISTS names)
  file(READ "${DATA}/${name}" text)
  string(APPEND entries "  add(\"${name}\", R\"gpuvet_data(${text})gpuvet_data\");\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"base/data_file.h\"

std::vector<gpuvet::DataFile> gpuvet::built_in_files(std::string_view prefix) {
  std::vector<DataFile> files;
  const auto add = [&](std::string_view name, const char* text) {
    if (name.starts_with(prefix)) files.push_back({\"data/\" + std::string(name), text});
  };
${entries}  return files;
}
")
