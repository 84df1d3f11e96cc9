// Chooses the files that a loader would read. A folder often holds the same weights twice, in other files or formats.

#include "fit/stored_model.h"

#include <set>

#include "fit/gguf.h"
#include "fit/safetensors.h"
#include "util/error.h"
#include "util/path.h"

namespace gpuvet {
namespace {

constexpr std::size_t most_shards = 2000;
constexpr std::string_view split_ending = "-00001-of-00002.gguf";

bool is_split_gguf(const std::string& name) {
  return glob_matches("*-[0-9][0-9][0-9][0-9][0-9]-of-[0-9][0-9][0-9][0-9][0-9].gguf", name);
}

// The files of the model that `path` is any part of, the first one first.
Strings gguf_parts(const std::string& path) {
  if (!is_split_gguf(name_of(path))) return {path};
  const std::string stem = path.substr(0, path.size() - split_ending.size());
  const std::string digits = path.substr(path.rfind('-') + 1, 5);
  const auto count = static_cast<std::size_t>(parse_integer(digits).value_or(0));
  if (count == 0 || count > most_shards) throw Error(path + ": a model must have from 1 to 2,000 parts");
  Strings parts;
  for (std::size_t part = 1; part <= count; ++part)
    parts.push_back(formatted("{}-{:05}-of-{}.gguf", stem, part, digits));
  return parts;
}

class ModelReader {
 public:
  ModelReader(FileSystem& files, const std::string& path) : files_(&files) { model_.path = path; }

  StoredModel read() && {
    if (files_->is_folder(model_.path)) {
      read_folder();
    } else {
      read_gguf_parts(model_.path);
    }
    if (model_.gaps.empty()) model_.weights = weights();
    return std::move(model_);
  }

 private:
  void add_gap(std::string what, std::string next_step) {
    model_.gaps.push_back({"the size of the weights: " + std::move(what), std::move(next_step), true});
  }

  template <class Read>
  std::invoke_result_t<Read, const File&> read_file(const std::string& path, const Read& read) {
    try {
      return read(files_->open(path));
    } catch (const Error& error) {
      throw Error(formatted("cannot read {}: {}", path, error.what()));
    }
  }

  Document read_json(const std::string& name) {
    return read_file(path_in(model_.path, name), [](const File& file) {
      if (file.size() > (32U << 20U)) throw Error("it is larger than 32 MiB");
      return parse_json(file.read(0, file.size()), "its JSON");
    });
  }

  void add_tensors(const BytesByFormat& tensors, std::uint64_t header_size) {
    header_bytes_ += header_size;
    if (header_bytes_ > (64U << 20U)) throw Error(model_.path + ": its headers together are larger than 64 MiB");
    for (const auto& [name, bytes] : tensors) tensors_[name] = std::min(tensors_[name] + bytes, beyond_any_size);
    ++file_count_;
  }

  [[nodiscard]] Weights weights() const {
    Weights sum = {.files = file_count_};
    for (const auto& [name, bytes] : tensors_) {
      sum.bytes = std::min(sum.bytes + bytes, beyond_any_size);
      if (bytes > 0) sum.formats.push_back({name, bytes});
    }
    if (sum.bytes == 0) throw Error(model_.path + " holds no weights");
    sort_by(sum.formats, [](const StoredFormat& format) { return beyond_any_size - format.bytes; });
    return sum;
  }

  Strings present(const Strings& shards) {
    Strings found;
    Strings missing;
    for (const std::string& path : shards)
      (files_->exists(path) || files_->status(path).kind == FileKind::denied ? found : missing).push_back(path);
    if (!missing.empty())
      add_gap(formatted("{} of {} files {} missing, starting with {}", missing.size(), shards.size(),
                        missing.size() == 1 ? "is" : "are", name_of(missing.front())),
              "finish the download");
    return found;
  }

  void read_gguf_parts(const std::string& path) {
    model_.is_gguf = true;
    const Strings parts = gguf_parts(path);
    std::optional<std::uint32_t> unknown_type;
    for (const std::string& part : present(parts)) {
      GgufHeader header = read_file(part, read_gguf);
      add_tensors(header.tensors, header.size);
      if (header.unknown_type) unknown_type = header.unknown_type;
      if (part == parts.front()) model_.config = std::move(header.metadata);
    }
    if (unknown_type) add_gap(formatted("gpuvet does not know the GGML type {}", *unknown_type), "");
    const std::int64_t stated = model_.config["split.count"].integer();
    if (stated > std::ssize(parts))
      add_gap(formatted("the model has {} parts, which the file's name does not say", stated),
              formatted("give the parts their own names, such as model{}", split_ending));
  }

  void read_shards(const Strings& names) {
    Strings paths;
    for (const std::string& name : names) paths.push_back(path_in(model_.path, name));
    for (const std::string& path : present(paths)) {
      const SafetensorsHeader header = read_file(path, read_safetensors);
      add_tensors(header.tensors, header.size);
    }
  }

  void read_index(const std::string& index_name) {
    const auto refuse = [&](const char* problem) {
      throw Error(formatted("cannot read {}: {}", path_in(model_.path, index_name), problem));
    };
    const Document index = read_json(index_name);
    std::set<std::string> names;
    for (const Document& shard : index["weight_map"].items()) {
      const std::string& name = shard.text();
      if (name.empty() || is_absolute(name) || mentions("/" + name, "/../") || name.find('\0') != std::string::npos)
        refuse("it names a shard that is not inside the model's folder");
      names.insert(name);
      if (names.size() > most_shards) refuse("it names more than 2,000 shards");
    }
    if (names.empty()) refuse("it has no weight_map");
    read_shards({names.begin(), names.end()});
  }

  void read_only_gguf(const Strings& names) {
    std::set<std::string> models;
    for (const std::string& name : names) models.insert(gguf_parts(name).front());
    if (models.size() > 1)
      throw Error(formatted("{} holds {} GGUF models. Name one, such as {}", model_.path, models.size(),
                            path_in(model_.path, *models.begin())));
    read_gguf_parts(path_in(model_.path, names.front()));
  }

  void read_folder() {
    const Strings names = files_->list(model_.path);
    const auto named = [&](const Strings& patterns) {
      Strings found;
      std::copy_if(names.begin(), names.end(), std::back_inserter(found),
                   [&](const std::string& name) { return matches_any(patterns, name); });
      return found;
    };
    if (contains(names, "config.json")) model_.config = read_json("config.json");
    const Strings indexes = named({"*.safetensors.index.json"});
    const Strings tensors = named({"*.safetensors"});
    // transformers takes these two first, in this order.
    if (contains(names, "model.safetensors")) return read_shards({"model.safetensors"});
    if (contains(names, "model.safetensors.index.json")) return read_index("model.safetensors.index.json");
    if (indexes.size() == 1) return read_index(indexes.front());
    if (contains(names, "adapter_config.json")) return add_gap("this is only an adapter", "name its base model");
    if (contains(names, "model_index.json")) return add_gap("this is a pipeline of several models", "");
    if (tensors.size() == 1 && !mentions(tensors.front(), "-of-")) return read_shards(tensors);
    if (!tensors.empty())
      return add_gap("no index says which safetensors files make up the model", "add model.safetensors.index.json");
    if (const Strings ggufs = named({"*.gguf"}); !ggufs.empty()) return read_only_gguf(ggufs);
    if (!named({"*.bin", "*.pt", "*.pth", "*.ckpt"}).empty())
      return add_gap("they are pickle files, which gpuvet does not read", "convert them to safetensors");
    if (model_.config) return add_gap("there is no safetensors or GGUF file", "finish the download");
    const std::vector<ReadProblem>& problems = files_->problems();
    if (!problems.empty()) throw Error(formatted("cannot read {}: {}", problems.back().path, problems.back().reason));
    throw Error(model_.path + " holds no model: it has no config.json, safetensors or GGUF file");
  }

  FileSystem* files_;
  StoredModel model_;
  BytesByFormat tensors_;
  std::size_t file_count_ = 0;
  std::uint64_t header_bytes_ = 0;
};

}  // namespace

StoredModel read_model(FileSystem& files, const std::string& path) { return ModelReader(files, path).read(); }

}  // namespace gpuvet
